from itertools import compress

import pytest

from avepipe import InputError, Labelled, Product, read_labels
from avepipe.io.schema_files import load_schema
from avepipe.training.families import each_family_once, families, hold_out
from avepipe.training.sellers import unfound_values
from avepipe.training.wanted import wanted_labels

LINE = '{"category": "Shoes", "title": "Pavio\u2028Clogs", "attributes": {"Brand": ["Pavio"]}}'


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    (tmp_path / "l.jsonl").write_bytes(f"\ufeff{LINE}\r\n\r\n".encode())
    assert read_labels(tmp_path / "l.jsonl") == [
        Labelled(Product("Shoes", "Pavio\u2028Clogs"), {"Brand": ["Pavio"]})
    ]


def test_names_match_whatever_their_case_and_values_may_be_bare(tmp_path):
    other = '{"category": " SHOES", "title": "8400", "attributes": {"brand ": 8400, "Size": null}}'
    (tmp_path / "l.jsonl").write_text(f"{LINE}\n{other}", encoding="utf-8")
    assert read_labels(tmp_path / "l.jsonl")[1] == Labelled(
        Product("Shoes", "8400"), {"Brand": ["8400"], "Size": []}
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"{LINE}\n{{oops".encode(), "line 2: Invalid JSON"),
        (b'{"category": "Shoes", "attributes": {}}', "line 1: title: Field required"),
        (LINE.encode("utf-16"), "not UTF-8"),
        (b"\n", "holds no labels"),
    ],
)
def test_bad_labels_name_the_cause(tmp_path, content, message):
    (tmp_path / "l.jsonl").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_labels(tmp_path / "l.jsonl")


def split(rows, share):
    is_held = hold_out(rows, families(rows), share, seed=0)
    return list(compress(rows, ~is_held)), list(compress(rows, is_held))


def test_held_out_rows_share_no_product_with_the_rest_and_spare_lone_ones(labels):
    lone = [Labelled(Product(f"Rare {number}", "x"), {}) for number in range(30)]
    learnt, held = split([*labels, *labels, *lone], 0.1)
    assert not {row.product for row in learnt} & {row.product for row in held}
    assert {row.product.category for row in held} == {"Shoes", "Coffee"}
    assert len(held) == pytest.approx(0.2 * len(labels), abs=4)


def variants(style, description=None):
    return [
        Labelled(
            Product("Tops", f"{style} Tee-{size}-{color}", description),
            {"Size": [size], "Color": [color]},
        )
        for size in ("S", "M", "L")
        for color in ("Red", "Navy Blue")
    ]


def test_a_family_of_variants_is_held_out_whole_and_counted_once():
    rows = [row for number in range(40) for row in variants(f"Style{number} Crew")]
    learnt, held = split(rows, 0.25)
    styles = [{row.product.title.split()[0] for row in side} for side in (learnt, held)]
    assert not styles[0] & styles[1]
    assert len(each_family_once(held, families(held), partial=False)) == len(styles[1]) == 10


def test_one_description_makes_a_family_unless_it_is_boilerplate():
    kin = [Labelled(Product("Tops", title, "Soft wool."), {}) for title in ("Aria", "Aria Zip Top")]
    assert len(set(families(kin))) == 1
    shop = [row for n in range(30) for row in variants(f"Style{n} Cut{n} Kind{n}", "Free returns.")]
    assert len(set(families(shop))) == 30


def test_a_schema_keeps_only_its_own_categories_and_attributes(labels):
    wanted = wanted_labels(labels, load_schema({"categories": {"shoes": ["BRAND"]}}))
    names = {(row.product.category, name) for row in wanted for name in row.attributes}
    assert names == {("shoes", "BRAND")}


def test_values_that_the_text_lacks_are_counted():
    row = Labelled(Product("Shoes", "Tango", "<b>red</b>"), {"Color": ["Tan", "Red"], "Size": []})
    assert unfound_values([row]) == (["Tan"], 2)


def test_an_exported_catalogs_guesses_are_not_checked(tmp_path):
    header = "product_id,category,title,Color,filled_by_model,corrected,inferred"
    rows = ["1,c,Red hat,Red,Color,,", "2,c,Hat,Red,,,Color", "3,c,Tan hat,Tan,,Color,"]
    (tmp_path / "enriched.csv").write_text("\n".join([header, *rows, ""]))
    assert [row.checked for row in read_labels(tmp_path / "enriched.csv")] == [False, False, True]
