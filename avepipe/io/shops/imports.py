"""Writing a file that a shop's importer takes as an update."""

import csv
import json
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from avepipe.errors import InputError
from avepipe.io.exports import is_formula
from avepipe.io.shops.formats import SHOPS
from avepipe.io.shops.shop import Update, Values, squashed


class Gain(NamedTuple):
    product_id: str
    shop_format: str | None
    shop_cells: str | None
    sellers: list[str]  # the attributes that the seller has given
    values: Values


def check_import_name(name: str, out: str) -> None:
    if name not in SHOPS:
        raise InputError(f"--format takes {', '.join(SHOPS)} here.")
    if Path(out).suffix.lower() not in (suffix := SHOPS[name].suffix, ".txt"):
        raise InputError(f"{SHOPS[name].name} imports {suffix} files. End --out in that.")


def write_import(path: Path, name: str, gains: Iterable[Gain]) -> Iterator[tuple[str, Values]]:
    """Yields what it writes for each product. The file is whole once all is taken."""
    header: dict[str, None] = {}
    exports: set[frozenset[str]] = set()
    with tempfile.TemporaryFile("w+") as spool:  # the header is known only at the end
        for gain in gains:
            if (update := _update(name, gain)) and update.written:
                header |= dict.fromkeys(update.needed)
                exports |= set() if update.exported is None else {frozenset(update.exported)}
                spool.writelines(json.dumps(row) + "\n" for row in update.rows)
                yield gain.product_id, update.written
        if uneven := [n for n in header if len({n in columns for columns in exports}) > 1]:
            raise InputError(
                f"Some products were read from an export that lacks {uneven[0]!r}, and an import "
                "would blank it for them. Run enrich on one whole export first."
            )
        spool.seek(0)
        with path.open("w", encoding="utf-8", newline="") as file:
            columns = list(header) or SHOPS[name].columns["product_id"][:1]
            delimiter = "\t" if SHOPS[name].suffix == ".tsv" else ","
            writer = csv.DictWriter(file, columns, extrasaction="ignore", delimiter=delimiter)
            writer.writeheader()
            writer.writerows(map(json.loads, spool))


def _update(name: str, gain: Gain) -> Update | None:
    shop, cells = SHOPS[name], json.loads(gain.shop_cells or "{}")
    kept = cells.get("rows", []) if gain.shop_format == name else []
    if shop.needs_export and gain.shop_format != name:
        raise InputError(
            f"{gain.product_id} was not read from a {shop.name} export, and without its cells an "
            "import would erase some. Run enrich on the shop's export first."
        )
    has = set(map(squashed, gain.sellers))
    for column in cells.get("columns", {}).values():  # the last export may have lacked some
        has.update(column["has"])
        kept[:1] = [first | column["cells"] for first in kept[:1]]
    # An importer would keep the quote that guards a formula, so such a value is left out.
    new = {
        attribute: values
        for attribute, values in gain.values.items()
        if squashed(attribute) not in has and not any(map(is_formula, [attribute, *values]))
    }
    return shop.update(gain.product_id, kept, new) if kept or not shop.needs_export else None
