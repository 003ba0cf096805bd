"""What a draft proposes from a catalog's text."""

from avepipe import Labelled, Product, load_schema
from avepipe.training.drafting import with_proposals


def listing(number):
    description = f"""<ul><li>LACING: {["Boa", "Laces"][number % 2]}</li>
    <li>Supplier: {number % 2}x</li>
    <li>Story: we first made this boot in the winter of {1900 + number}</li>
    <li>Ships: Daily</li></ul>
    <table><tr><th>Shaft</th><td>{number + 10} cm</td></tr></table>"""
    title = f"Boot {number}, {['Navy Wool', 'Red Suede', 'Plain'][number % 3]}"
    tags = f"Season_{['Winter', 'Fall'][number % 2]}"
    return Labelled(Product("Boots", title, description, tags), {})


def test_lines_rows_tags_and_starter_lists_are_proposed_with_an_example():
    hats = [Labelled(Product("Hats", f"Hat {number}"), {}) for number in range(9)]
    sellers = load_schema({"attributes": {"Color": None}, "categories": {"Hats": ["Color"]}})
    schema, notes = with_proposals(sellers, {}, [*map(listing, range(12)), *hats])
    assert schema.wanted("Hats") == ["Color"]
    rules = {name: schema.rule("Boots", name) for name in schema.wanted("Boots")}
    assert {name: rule.unit or sorted(rule.values) for name, rule in rules.items()} == {
        "Lacing": ["Boa", "Laces"],
        "Season": ["Fall", "Winter"],
        "Shaft": "cm",
        "Base color": ["Blue", "Red"],
        "Material": ["Suede", "Wool"],
    }
    assert notes["Lacing"] == "proposed: 12 products state it, as in 'Lacing: Boa'"
