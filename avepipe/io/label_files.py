"""Labels as a file: JSON Lines, or a spreadsheet with a column for each attribute."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from avepipe.config import CatalogColumn, Layout
from avepipe.core.labels import Labelled, with_first_spellings
from avepipe.core.names import name_key
from avepipe.core.products import Product
from avepipe.errors import InputError, describe_problems
from avepipe.io.exports import (
    ATTRIBUTE,
    KEYWORD_BREAK,
    MAX_XLSX_CELL,
    NORMALIZED,
    SOURCE_COLUMNS,
    Cells,
    column_name,
    join_cell,
    split_cell,
    unguarded,
    writer_for,
)
from avepipe.io.files import read_text
from avepipe.io.sheets import is_sheet, missing_column, read_records
from avepipe.text.keys import plain
from avepipe.text.markup import as_shown

IDS = ("product_id", "parent_id")
Answers = dict[str, list[str] | str | None]
Lists = Mapping[str, Sequence[str]]  # the entries of each attribute, or none
MARKS = ("checked", "chosen")
KEYWORDS = "listing_keywords"  # a sheet's column; an attribute may well be named Keywords


class _Row(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    category: str = Field(pattern=r"\S")
    title: str = Field(pattern=r"\S")
    description: str | None = None
    keywords: str | list[str] | None = None
    product_id: str | None = None
    parent_id: str | None = None
    attributes: Answers | None = None
    normalized: Answers | None = None
    checked: bool = True
    chosen: Literal["picked", "random"] | None = None


class _BareRow(_Row):
    category: str = ""
    title: str = ""


def read_labels(
    path: str | Path, layout: Layout | None = None, *, needs_listings: bool = True
) -> list[Labelled]:
    """Read a labels file. Without `needs_listings`, a row may have just an id or a title."""
    kind = _Row if needs_listings else _BareRow
    layout = layout or Layout()
    rows: Iterator[tuple[int, dict[str, Any] | str]]
    if is_sheet(path):
        rows = _sheet_rows(path, layout if needs_listings else layout.without_categories())
        unit = "row"
        mend = "Each row needs a category and a title, and `checked` is yes or no."
    else:
        lines = enumerate(read_text(path, "labels").split("\n"), start=1)
        rows = ((number, line) for number, line in lines if line.strip())
        unit = "line"
        mend = "Each line must be a JSON object with category, title and attributes."
    labels = []
    bare = []
    for number, cells_by_column in rows:
        try:
            row = (
                kind.model_validate_json(cells_by_column)
                if isinstance(cells_by_column, str)
                else kind(**cells_by_column)
            )
            keywords = "\n".join(row.keywords) if isinstance(row.keywords, list) else row.keywords
            product = Product(row.category, row.title, row.description, keywords or None)
        except ValidationError as error:
            raise InputError(
                f"{path}, {unit} {number}: {describe_problems(error)}. {mend}"
            ) from None
        except InputError as error:
            raise InputError(f"{path}, {unit} {number}: {error}") from None
        if row.attributes is None:
            bare.append(number)
        answers = _listed(row.attributes or {}), _listed(row.normalized or {})
        ids: dict[str, Any] = {name: (getattr(row, name) or "").strip() or None for name in IDS}
        labels.append(Labelled(product, *answers, checked=row.checked, chosen=row.chosen, **ids))
    if 0 < len(bare) < len(labels):  # a file with none at all teaches categories
        raise InputError(f"{path}, {unit} {bare[0]}: attributes: Field required. {mend}")
    if not labels:
        raise InputError(f"{path} holds no labels. Give it one labelled product a {unit}.")
    return with_first_spellings(labels)


def _listed(answers: Answers) -> dict[str, list[str]]:
    lists = {name: [a] if isinstance(a, str) else a or [] for name, a in answers.items()}
    return {name: [v.strip() for v in values if v.strip()] for name, values in lists.items()}


def _sheet_rows(path: str | Path, layout: Layout) -> Iterator[tuple[int, dict[str, Any]]]:
    """Read labels from a sheet. A column may have avepipe's name, or the one that `layout` maps."""
    mapped = {name_key(column): name for name, column in layout.columns.items()}
    our_columns = {
        name: name for name in (*get_args(CatalogColumn), *SOURCE_COLUMNS, *MARKS, KEYWORDS)
    }
    keyword_columns = {*map(name_key, layout.keyword_columns)}
    renamed = {name_key(column): name for name, column in layout.attribute_columns.items()}
    for number, record in read_records(path, layout, mapped | our_columns):
        cells = {name: unguarded(cell) for name, cell in record.items() if name}
        present = set(map(name_key, cells))
        ours = {key: name for key, name in mapped.items() if name not in present} | our_columns
        fields = {
            ours[name_key(name)]: cell for name, cell in cells.items() if name_key(name) in ours
        }
        for name in ("title", *([] if layout.default_category else ["category"])):
            if name not in fields:
                raise missing_column(path, list(record), name, layout)
        answers = {
            renamed.get(name_key(name), name.removesuffix(ATTRIBUTE)): split_cell(cell)
            for name, cell in cells.items()
            if name_key(name) not in {*ours, *keyword_columns} and cell.strip()
        }
        tags = (cell for name, cell in cells.items() if name_key(name) in keyword_columns)
        keywords = [fields.get(KEYWORDS, ""), *(re.sub(KEYWORD_BREAK, "\n", cell) for cell in tags)]
        # An exported catalog names the attributes that nobody has looked at.
        has_guesses = any(fields.get(name, "").strip() for name in ("filled_by_model", "inferred"))
        yield (
            number,
            {
                "category": fields.get("category", "").strip() or layout.default_category or "",
                "title": fields["title"],
                "description": fields.get("description") or None,
                "keywords": list(filter(None, keywords)),
                **{name: fields.get(name) for name in IDS},
                "checked": _ticked(fields.get("checked", "no" if has_guesses else "yes")),
                "chosen": fields.get("chosen", "").strip().lower() or None,
                **_apart(answers),
            },
        )


def _apart(answers: Mapping[str, list[str]]) -> dict[str, dict[str, list[str]]]:
    """Separate the values from their normalized forms, in columns such as `Width (normalized)`."""
    groups: dict[str, dict[str, list[str]]] = {"attributes": {}, "normalized": {}}
    for column, values in answers.items():
        name = re.sub(f"(?i){re.escape(NORMALIZED)}$", "", column)
        groups["attributes" if name == column else "normalized"][name] = values
    return groups


def _ticked(cell: str) -> str | bool:
    word = cell.strip().lower()
    return {"": False, "x": True, "✓": True}.get(word, word)


def labels_writer(out: str | Path) -> Callable[[Path, Sequence[Labelled], Lists], None]:
    if Path(out).suffix.lower() == ".jsonl":
        return _write_lines
    if Path(out).suffix.lower() not in (".xlsx", ".csv", ".tsv"):
        raise InputError(f"Cannot tell the format of {out}. End it in .xlsx or .jsonl.")
    return _write_sheet


def _write_lines(path: Path, labels: Sequence[Labelled], _: Lists) -> None:
    rows = (
        asdict(row.product) | {name: getattr(row, name) for name in ("attributes", *MARKS, *IDS)}
        for row in labels
    )
    path.write_text("".join(f"{json.dumps(r, ensure_ascii=False)}\n" for r in rows), "utf-8")


def _write_sheet(path: Path, labels: Sequence[Labelled], lists: Lists) -> None:
    def cells(row: Labelled) -> Cells:
        lines = as_shown(row.product.description or "")[0].splitlines()
        description = "\n".join(" ".join(line.split()) for line in lines if line.strip())
        labelled = row.attributes
        answers = (
            join_cell(map(plain, labelled[n])) or "-" if n in labelled else None for n in lists
        )
        listing = row.product.category, row.product.title, description[:MAX_XLSX_CELL]
        marks = "yes" if row.checked else "no", row.chosen
        keywords = (row.product.keywords or "")[:MAX_XLSX_CELL]
        return [*listing, *answers, *marks, row.product_id, row.parent_id, keywords]

    choices = {column_name(name): [*entries, "-"] for name, entries in lists.items() if entries}
    header = ["category", "title", "description", *map(column_name, lists), *MARKS, *IDS, KEYWORDS]
    writer_for(path, choices | {"checked": ["yes", "no"]})(path, header, map(cells, labels))
