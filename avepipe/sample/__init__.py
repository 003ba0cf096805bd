"""The demo's made-up listings, put together from the parts in `listings.yaml`."""

import json
import random
import re
import shutil
from collections.abc import Callable, Iterable
from itertools import cycle
from pathlib import Path
from typing import Any

import yaml

from avepipe.core.products import MAX_LENGTHS

Row = dict[str, Any]
UNSEEN_BRANDS = 3  # of each category: the catalog has them and the labels do not
TROUBLE: list[Row] = [
    {"product_id": "no-title", "category": "Shoes", "title": None},
    {"product_id": "blank-title", "category": "Coffee", "title": "  "},
    {"product_id": None, "category": "Shoes", "title": "Kestrov Men's Harbor Oxford"},
    {"product_id": "path", "category": "Footwear > Sale", "title": "Pavio Fjord Clogs,Navy/White"},
    {"product_id": "long", "category": "Cookware", "title": "Wok " * MAX_LENGTHS["title"]},
    {"product_id": "twins", "category": "Cookware", "title": 'Ferrova 12" Cast Iron Skillet'},
    {"product_id": "twins", "category": "Cookware", "title": "Ferrova 5.5 Qt Dutch Oven"},
    {"product_id": "copy", "category": " coffee", "title": "Mokaro Peru Ground Coffee, 250 g"},
    {"product_id": "copy", "category": " coffee", "title": "Mokaro Peru Ground Coffee, 250 g"},
    {"product_id": "hose", "category": "Garden", "title": "Verdel 50 ft Expandable Hose, Green"},
]


def write_sample(folder: Path, products: int = 5_000) -> None:
    """Write `schema.yaml`, `labels.jsonl`, and `catalog.jsonl` with a few bad rows."""
    closures = _parts()["closures"]
    labels, catalog = (
        [_with_unspelled(row, closures) for row in rows]
        for rows in (labelled_listings(750, 1), labelled_listings(products, 2, unseen_brands=True))
    )
    write_jsonl(folder / "labels.jsonl", labels)
    write_jsonl(folder / "catalog.jsonl", [*map(_as_listed, catalog), *TROUBLE])
    shutil.copyfile(Path(__file__).with_name("schema.yaml"), folder / "schema.yaml")


def write_jsonl(path: Path, rows: Iterable[Row]) -> None:
    lines = (json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    path.write_text("".join(lines), encoding="utf-8")


def labelled_listings(count: int, seed: int, *, unseen_brands: bool = False) -> list[Row]:
    parts = _parts()
    for kind in parts["categories"].values():
        kind["values"]["~"] = parts["sales_talk"]
        if not unseen_brands:
            del kind["values"]["Brand"][-UNSEEN_BRANDS:]
    rng = random.Random(seed)
    categories = list(parts["categories"].items())
    return [
        {"product_id": f"{number:05}", **_listing(category, kind, rng)}
        for number, (category, kind) in zip(range(count), cycle(categories))
    ]


def _parts() -> Any:
    return yaml.safe_load(Path(__file__).with_name("listings.yaml").read_bytes())


def _with_unspelled(row: Row, closures: dict[str, str]) -> Row:
    if row["category"] != "Shoes":
        return row
    title = row["title"].title()
    more = {"Closure": [next((c for word, c in closures.items() if word in title), "Laces")]}
    if "Waterproof" in title:
        more |= {"Waterproof": ["Yes"]}
    return row | {"attributes": row["attributes"] | more}


def _listing(category: str, kind: dict[str, Any], rng: random.Random) -> Row:
    cases: list[Callable[[str], str]] = [str, str.upper, str.lower]
    (recase,) = rng.choices(cases, weights=[8, 1, 1])
    chosen: dict[str, str] = {}

    def fill(match: re.Match[str]) -> str:
        return chosen.setdefault(match[1], recase(str(rng.choice(kind["values"][match[1]]))))

    title = recase(re.sub(r"\{(.+?)\}", fill, rng.choice(kind["titles"])))
    if rng.random() < 0.1:
        title = title.replace(", ", " ,  ", 1) + " "
    template = rng.choice(kind["descriptions"]) if rng.random() < 0.25 else ""
    return {
        "category": category,
        "title": title,
        "description": re.sub(r"\{(.+?)\}", fill, template) or None,
        "attributes": {name: [value] for name, value in chosen.items() if name != "~"},
    }


def _as_listed(row: Row) -> Row:
    """The row with only some of its attributes, as a seller would give it."""
    rng = random.Random(row["product_id"])
    filled = {name: values for name, values in row["attributes"].items() if rng.random() < 0.3}
    return row | {"attributes": filled}
