import json
from datetime import UTC, datetime
from uuid import uuid4

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import write_deltalake
from helpers import feed, row

from avepipe import InputError, Layout
from avepipe.spark import read_catalog, triage
from avepipe.spark.catalog.triage import CONFLICT
from avepipe.spark.session import NANOSECONDS, spark_setting
from avepipe.spark.storage import Location

ROWS = [row("007", 'Wok 12" 🔥', "01"), row("8", "NA", "02")]


def listed(catalog):
    return [r.asDict() for r in catalog.select(*ROWS[0]).orderBy("product_id").collect()]


def test_each_format_gives_the_same_rows(spark, tmp_path):
    folder = tmp_path / "feed [2026] é%20"
    pq.write_to_dataset(pa.Table.from_pylist(ROWS), folder / "parts", partition_cols=["category"])
    write_deltalake(tmp_path / "delta", pa.Table.from_pylist(ROWS))
    (folder / "nested" / "deeper").mkdir(parents=True)
    feed(folder / "nested", ROWS[:1])
    feed(folder / "nested" / "deeper", ROWS[1:])
    windows = "\ufeff" + "\r\n\r\n".join(json.dumps(r, ensure_ascii=False) for r in ROWS)
    (folder / "windows.JSONL").write_bytes(windows.replace('"title"', '" Title"', 1).encode())
    (folder / "array.json").write_text("\ufeff" + json.dumps(ROWS, indent=1), encoding="utf-8")
    sheet = pd.DataFrame(ROWS).rename(columns={"product_id": "Product Id"})
    sheet.to_csv(folder / "catalog.csv.gz", index=False)
    sheet.to_parquet(folder / "spaced.parquet")
    for path in [*folder.iterdir(), tmp_path / "delta"]:
        assert listed(read_catalog(spark, path)) == ROWS, path


def test_a_shop_export_reads_with_its_variants_and_attribute_columns(spark, tmp_path):
    (tmp_path / "shop.csv").write_bytes(
        "Exported today\r\n"
        "Handle;TITLE;Type;Vendor;Tags;Tags;Changed\r\n"
        '007;"Poêle 12"" à\r\nfrire";Pans;NA;a;b;31.12.2026\r\n'
        "007;;;;;;\r\n"
        "8;Wok;;Ferrova | Kestrov;;;2026-01-02\r\n"
        "9;Lid; large;Pans;Ferrova;;;;x\r\n".encode("cp1252")
    )
    layout = Layout(
        columns={"product_id": "handle", "category": "Type", "updated_at": "Changed"},
        attribute_columns={"Brand": "vendor"},
        default_category="Other",
        date_format="d.M.yyyy",
    )
    rows = triage(read_catalog(spark, tmp_path, layout)).orderBy("product_id", "outcome").collect()
    assert [(r.product_id, r.category, r.reason or r.outcome) for r in rows] == [
        ("007", "Pans", "accepted"),
        ("007", "Other", "duplicate"),
        ("8", "Other", "accepted"),
        ("9", "large", "more cells than the header"),
    ]
    assert (rows[0].title, rows[0].updated_at.year) == ('Poêle 12" à\nfrire', 2026)
    assert [rows[n].attributes for n in (0, 2)] == [
        {"Brand": ["NA"]},
        {"Brand": ["Ferrova", "Kestrov"]},
    ]
    assert (rows[3].file, rows[3].line, rows[3].raw) == (str(tmp_path / "shop.csv"), 7, None)
    for update, message in [
        ({"attribute_columns": {"Brand": "Make"}}, "Handle, TITLE.*--attribute-column Brand=NAME"),
        ({"date_format": "%d.%m.%Y"}, "is no Spark pattern"),
    ]:
        with pytest.raises(InputError, match=message):
            read_catalog(spark, tmp_path, layout.model_copy(update=update))


def test_columns_are_mapped_and_the_category_defaults(spark, tmp_path):
    path = feed(tmp_path, [{"s.k`u": 7, "Name": "Wok"}])
    layout = Layout(columns={"product_id": "S.K`U", "title": "name"}, default_category="Pans")
    catalog = read_catalog(spark, path, layout)
    assert listed(catalog) == [row("7", "Wok", "Pans")]
    with pytest.raises(InputError, match=r"Name, s\.k`u.*--column product_id=NAME"):
        read_catalog(spark, path)


def test_seller_attributes_come_as_a_struct_a_map_or_json(spark, tmp_path):
    as_map = pa.array([[("Size", "9"), ("Brand", "NA")]], pa.map_(pa.string(), pa.string()))
    as_struct = [{"Size": 9, "Brand": ["NA"], "Color": None}]
    as_text = ['{"Size ": "9", "Brand": [], "Brand": [" NA"], "Color": ""}']
    for number, cells in enumerate([as_map, as_struct, as_text]):
        path = tmp_path / f"{number}.parquet"
        pq.write_table(pa.Table.from_pylist(ROWS[:1]).append_column("attributes", [cells]), path)
        assert read_catalog(spark, path).first().attributes == {"Brand": ["NA"], "Size": ["9"]}


def test_times_keep_their_instant(spark, tmp_path):
    when = datetime(2026, 10, 25, 0, 30, 0, 5, tzinfo=UTC)
    pq.write_table(pa.Table.from_pylist([row("1", "a", updated_at=when)]), tmp_path / "c.parquet")
    text = feed(tmp_path, [row("1", "a", updated_at="2026-10-25T02:30:00.000005+02:00")])
    frame = pd.DataFrame([row("1", "a", updated_at=when, unused=when)])
    assert frame["unused"].dt.unit == "ns"
    frame.to_parquet(tmp_path / "pandas.parquet")
    for path in (tmp_path / "c.parquet", tmp_path / "pandas.parquet", text):
        assert read_catalog(spark, path).first().updated_at.astimezone(UTC) == when


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "No catalog at"),
        ({"_SUCCESS": b"x"}, "holds no data"),
        ({"a.parquet": b"PAR1 cut short"}, "Cannot read the catalog.*a.parquet"),
        ({"feed-02:00.jsonl": b"{}"}, "cannot take the colon in .*feed-02:00"),
        ({"a.pdf": b"x"}, "a.pdf is not a catalog file"),
        ({"a.jsonl": b"x", "b.parquet": b"x"}, "differ in format"),
        ({"a.jsonl": json.dumps(ROWS[0]).encode("utf-16")}, "Save it as UTF-8"),
        ({"a.json": json.dumps(ROWS).encode()[:-9]}, "one whole array"),
        ({"day=1/a.jsonl": b"{}", "b.jsonl": b"{}"}, "b.jsonl lies outside the partitions"),
    ],
)
def test_unreadable_catalogs_name_the_cause(spark, tmp_path, files, message):
    for name, content in files.items():
        (tmp_path / "c" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "c" / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_catalog(spark, tmp_path / "c")


def test_ids_that_became_floats_are_refused(spark, tmp_path):
    pq.write_table(pa.Table.from_pylist([row(1e10, "Wok")]), tmp_path / "c.parquet")
    with pytest.raises(InputError, match="product_id column is of type double"):
        read_catalog(spark, tmp_path / "c.parquet")


def test_ids_are_read_as_the_shop_means_them(spark, tmp_path):
    ids = [1001.0, 4.006381333931e12, "2.0", 1.5, " S1\u00a0", 1e17, float("nan")]
    path = feed(tmp_path, [row(each, "Wok") for each in ids])
    rows = read_catalog(spark, path).orderBy("line").collect()
    assert [r.reason or r.product_id for r in rows] == [
        "1001", "4006381333931", "2.0", "1.5", "S1", "product_id was rounded by a spreadsheet",
        "no product_id",
    ]  # fmt: skip
    table = pa.Table.from_pylist([{"title": "Wok", "category": "Pans", "attributes": {"A": "b"}}])
    uuids = pa.array([(key := uuid4()).bytes], pa.uuid())
    pq.write_table(table.append_column("product_id", uuids), tmp_path / "c.parquet")
    read = read_catalog(spark, tmp_path / "c.parquet").first()
    assert (read.product_id, read.attributes) == (str(key), {"A": ["b"]})


def test_what_programs_write_for_nothing_is_nothing(spark, tmp_path):
    nan, dated = float("nan"), {"updated_at": "0000-00-00 00:00:00"}
    rows = [
        row("1", 'NaN "NaN" Wok', description=nan, attributes={"A": nan, "B": "#REF!", "C": "#1"}),
        row("2", "Wok", description="\\N", attributes={"A": "NULL"}, **dated),
        row("3", nan),
        row("4", "#VALUE!"),
        row("5", "Wok", "#N/A"),
    ]
    read = read_catalog(spark, feed(tmp_path, rows)).orderBy("line").collect()
    assert [r.reason or (r.title, r.description, r.attributes, r.updated_at) for r in read] == [
        ('NaN "NaN" Wok', None, {"C": ["#1"]}, None),
        ("Wok", None, None, None),
        *("no title", "no title", "no category"),
    ]


def test_a_serial_date_is_a_date_and_a_future_one_is_none(spark, tmp_path):
    rows = [row("1", "a", updated_at=each) for each in (45358.5, "2024-03-07 12:00", "2999-01-01")]
    read = read_catalog(spark, feed(tmp_path, rows)).orderBy("line").collect()
    noon = datetime(2024, 3, 7, 12, tzinfo=UTC)
    assert [r.updated_at and r.updated_at.astimezone(UTC) for r in read] == [noon, noon, None]


def test_lines_are_numbered_across_the_blocks_of_a_large_file(spark, tmp_path):
    path = feed(tmp_path, [row(str(number), "Wok") for number in range(1, 301)])
    with spark_setting(spark, "spark.sql.files.maxPartitionBytes", "4000"):
        rows = read_catalog(spark, path).collect()
    assert sorted((r.line, r.product_id) for r in rows) == [(n, str(n)) for n in range(1, 301)]


def test_a_path_under_a_root_keeps_its_scheme(spark):
    assert str(Location.of(spark, "file:///") / "values") == "file:/values"


def test_every_row_is_accounted_for(spark, tmp_path):
    early, late = "2026-01-01", "2026-01-02 08:00"
    cases = [
        (row("fine", "a"), "accepted"),
        (row(None, "a"), "no product_id"),
        (row(" ", "b"), "no product_id"),
        (row("8.71235E+12", "a"), "product_id was rounded by a spreadsheet"),
        (row("blank", "\u00a0\t"), "no title"),
        (row("homeless", "a", None), "no category"),
        (row("long", "x" * 2001), "title over 2,000 characters"),
        (row("emoji", "🔥" * 2000), "accepted"),
        (row("tome", "a", description="x" * 100_001), "description over 100,000 characters"),
        (
            row("when", "a", updated_at="01/02/2026"),
            "updated_at fits neither ISO 8601 nor --date-format",
        ),
        (row("what", "a", attributes="Brand: x"), "attributes is not a map of names to values"),
        (row("blob", "a", attributes={"A": "x" * 40_000}), "an attribute over 32,000 characters"),
        (row("copy", "a", attributes={"A": "1", "B": "2"}), "accepted"),
        (row("copy", "a", attributes={"B": ["2"], "A": "1"}), "duplicate"),
        (row("variants", "a"), "accepted"),
        (row("variants", None, None), "duplicate"),
        (row("twins", "a"), CONFLICT),
        (row("twins", "b"), CONFLICT),
        (row("edited", "old", updated_at=early), "duplicate"),
        (row("edited", "new", updated_at=late), "accepted"),
        (row("half dated", "a", updated_at=late), CONFLICT),
        (row("half dated", "b"), CONFLICT),
    ]
    path = feed(tmp_path, [given for given, _ in cases])
    with open(path, "ab") as file:  # noqa: PTH123
        file.write(b'{"product_id": "cut", "title": "Wo\n')
        file.write(b'{"product_id": "glued", "title": "a"}{"product_id": "lost", "title": "b"}\n')
        file.write(b'{"product_id": "latin", "category": "c", "title": "Caf\xe9"}\n')
    rows = triage(read_catalog(spark, path)).collect()
    wanted = [((given["product_id"] or "").strip(), outcome) for given, outcome in cases]
    wanted += [("cut", "malformed JSON"), ("glued", "malformed JSON"), ("latin", "not UTF-8")]
    assert sorted((r.product_id or "", r.reason or r.outcome) for r in rows) == sorted(wanted)
    assert [r.title for r in rows if r.product_id == "edited" and r.outcome == "accepted"] == [
        "new"
    ]
    assert [json.loads(r.raw) for r in rows if r.product_id == "long"] == [row("long", "x" * 2001)]


def test_nanoseconds_are_read_without_changing_the_callers_session(spark, tmp_path):
    when = datetime(2026, 10, 25, tzinfo=UTC)
    pd.DataFrame([row("1", "a", updated_at=when)]).to_parquet(tmp_path / "c.parquet")
    with spark_setting(spark, NANOSECONDS, "false"):
        before = spark.sql("SET").collect()
        catalog = read_catalog(spark, tmp_path / "c.parquet")
        assert spark.sql("SET").collect() == before
        assert catalog.first().updated_at.astimezone(UTC) == when


def test_a_parquet_file_says_nothing_of_a_column_that_only_others_have(spark, tmp_path):
    product = {"product_id": ["1"], "category": ["c"], "title": ["Hat"]}
    pq.write_table(pa.table(product), tmp_path / "a b.parquet")
    blank = {"product_id": ["2"], "description": pa.array([None], pa.string())}
    pq.write_table(pa.table(product | blank), tmp_path / "c.parquet")
    rows = read_catalog(spark, tmp_path).collect()
    assert {row.product_id: "description" in row.lacks for row in rows} == {"1": True, "2": False}
