"""Reading labels: JSON Lines, or a spreadsheet with a column for each attribute."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from avepipe.config import CatalogColumn, Layout
from avepipe.core.labels import Labelled, with_first_spellings
from avepipe.core.names import name_key
from avepipe.core.products import Product
from avepipe.errors import InputError, describe_problems
from avepipe.io.exports import NORMALIZED, SOURCE_COLUMNS, split_cell, unguarded
from avepipe.io.files import read_text
from avepipe.io.sheets import is_sheet, missing_column, read_records

Answers = dict[str, list[str] | str | None]


class _Row(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    category: str = Field(pattern=r"\S")
    title: str = Field(pattern=r"\S")
    description: str | None = None
    attributes: Answers
    normalized: Answers | None = None


def read_labels(path: str | Path, layout: Layout | None = None) -> list[Labelled]:
    rows: Iterator[tuple[int, dict[str, Any] | str]]
    if is_sheet(path):
        rows = _sheet_rows(path, layout or Layout())
        unit, mend = "row", "Each row needs a category and a title."
    else:
        lines = enumerate(read_text(path, "labels").split("\n"), start=1)
        rows = ((number, line) for number, line in lines if line.strip())
        unit, mend = "line", "Each line must be a JSON object with category, title and attributes."
    labels = []
    for number, given in rows:
        try:
            row = _Row.model_validate_json(given) if isinstance(given, str) else _Row(**given)
            product = Product(row.category, row.title, row.description)
        except ValidationError as error:
            raise InputError(
                f"{path}, {unit} {number}: {describe_problems(error)}. {mend}"
            ) from None
        except InputError as error:
            raise InputError(f"{path}, {unit} {number}: {error}") from None
        labels.append(Labelled(product, _listed(row.attributes), _listed(row.normalized or {})))
    if not labels:
        raise InputError(f"{path} holds no labels. Give it one labelled product a {unit}.")
    return with_first_spellings(labels)


def _listed(answers: Answers) -> dict[str, list[str]]:
    lists = {name: [a] if isinstance(a, str) else a or [] for name, a in answers.items()}
    return {name: [v.strip() for v in values if v.strip()] for name, values in lists.items()}


def _sheet_rows(path: str | Path, layout: Layout) -> Iterator[tuple[int, dict[str, Any]]]:
    """A column may have its own name or else the one that `layout` maps for a catalog."""
    mapped = {name_key(column): name for name, column in layout.columns.items()}
    own = {name: name for name in (*get_args(CatalogColumn), *SOURCE_COLUMNS)}
    renamed = {name_key(column): name for name, column in layout.attribute_columns.items()}
    for number, record in read_records(path, layout, mapped | own):
        cells = {name: unguarded(cell) for name, cell in record.items() if name}
        present = set(map(name_key, cells))
        ours = {key: name for key, name in mapped.items() if name not in present} | own
        fields = {
            ours[name_key(name)]: cell for name, cell in cells.items() if name_key(name) in ours
        }
        for name in ("title", *([] if layout.default_category else ["category"])):
            if name not in fields:
                raise missing_column(path, list(record), name, layout)
        answers = {
            renamed.get(name_key(name), name): split_cell(cell)
            for name, cell in cells.items()
            if name_key(name) not in ours and cell.strip()
        }
        yield (
            number,
            {
                "category": fields.get("category", "").strip() or layout.default_category or "",
                "title": fields["title"],
                "description": fields.get("description") or None,
                **_apart(answers),
            },
        )


def _apart(answers: Mapping[str, list[str]]) -> dict[str, dict[str, list[str]]]:
    """`Width (normalized)` is the normalized form of `Width`."""
    groups: dict[str, dict[str, list[str]]] = {"attributes": {}, "normalized": {}}
    for column, values in answers.items():
        name = re.sub(f"(?i){re.escape(NORMALIZED)}$", "", column)
        groups["attributes" if name == column else "normalized"][name] = values
    return groups
