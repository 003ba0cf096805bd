"""A schema as YAML, or as a spreadsheet with a row for each category and attribute."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import yaml

from avepipe.config import Layout
from avepipe.core.names import name_key
from avepipe.errors import InputError, some_of
from avepipe.io.exports import Cells, join_cell, split_cell, unguarded, writer_for
from avepipe.io.files import read_text
from avepipe.io.sheets import is_sheet, read_records
from avepipe.io.yaml_files import load_yaml, yaml_lines
from avepipe.schema.checks import Lines, checked_schema
from avepipe.schema.schema import CATEGORY, Schema

Content = dict[str, Any]
SchemaSource = Schema | Mapping[str, Any] | str | Path | None
COLUMNS = (
    "category", "attribute", "description", "kind", "unit", "decimals", "bare_unit", "decimal_mark",
    "values", "open", "multiple", "infer", "also", "column", "note",
)  # fmt: skip
_SAID_BY_OTHER_CELLS = ("", "text", "amount", "list")


def load_schema(source: SchemaSource) -> Schema:
    """Load a schema from a file or from its content. None gives the empty schema."""
    if source is None or isinstance(source, Schema):
        return source or Schema()
    if not isinstance(source, str | Path):
        return checked_schema(source, "The schema", [], "line")
    content, lines = _read_file(source)
    unit = "row" if is_sheet(source) else "line"
    return checked_schema(content, f"The schema {source}", lines, unit)


def _read_file(path: str | Path) -> tuple[Any, Lines]:
    if is_sheet(path):
        return _read_rows(path)
    try:
        return load_yaml(text := read_text(path, "schema")), list(yaml_lines(text))
    except yaml.YAMLError as error:
        raise InputError(f"The schema {path} is not valid YAML: {error}") from None


def schema_writer(out: str | Path) -> Callable[[Path, Schema, Mapping[str, str]], None]:
    """The function that writes this kind of file, from a path, a schema and notes by attribute."""
    if Path(out).suffix.lower() in (".yaml", ".yml"):
        return _write_yaml
    if Path(out).suffix.lower() not in (".csv", ".tsv", ".xlsx"):
        raise InputError(f"Cannot tell the format of {out}. End it in .yaml, .xlsx, .csv or .tsv.")
    return lambda path, schema, notes: writer_for(out)(path, COLUMNS, _rows(schema, notes))


def _read_rows(path: str | Path) -> tuple[Content, Lines]:
    content: Content = {"attributes": {}, "categories": {}}
    lines: Lines = []
    spellings: dict[str, str] = {}  # of each category, as it first stands
    for number, record in read_records(path, Layout(), COLUMNS):
        if "attribute" not in (
            cells := {name_key(n): unguarded(c).strip() for n, c in record.items()}
        ):
            raise InputError(f"{path} has no column 'attribute'. It has {some_of(record)}.")
        category, name, also, _ = (
            cells.pop(n, "") for n in ("category", "attribute", "also", "note")
        )
        section = content
        above = list[str]()
        if category:
            category = spellings.setdefault(name_key(category), category)
            lines += (
                [] if category in content["categories"] else [(("categories", category), number)]
            )
            section = content["categories"].setdefault(category, {"attributes": {}, "also": []})
            section["also"] += [other for other in split_cell(also) if other not in section["also"]]
            above = ["categories", category]
        if name_key(name) == CATEGORY and cells.get("infer") and not cells.get("values"):
            content["infer_category"] = cells["infer"]
            lines.append((("infer_category",), number))
        elif (rule := _rule(cells)) or name:
            if also and not category:  # beside a category, they are its other names
                rule["also"] = split_cell(also)
            section["attributes"][name] = rule
            lines.append(((*above, "attributes", name), number))
    return content, lines


def _rule(cells: dict[str, str]) -> Content:
    kind = cells.pop("kind", "").lower()
    rule: Content = {key: cell for key, cell in cells.items() if key and cell}
    if "values" in rule:
        spellings = (
            re.split(r"\s*=\s*", entry) for entry in split_cell(rule["values"].replace("\n", "|"))
        )
        rule["values"] = {entry: synonyms for entry, *synonyms in spellings}
    return rule if kind in _SAID_BY_OTHER_CELLS else rule | {kind: True}


def _rows(schema: Schema, notes: Mapping[str, str]) -> Iterator[Cells]:
    content = json.loads(schema.as_json)
    if schema.infer_category:
        content["attributes"] |= {CATEGORY: {"infer": True}}
    for category, section in [("", content), *content["categories"].items()]:
        rules = section["attributes"]
        if category and not rules:  # it still needs a row
            rules = {"": {}}
        for name, rule in rules.items():
            entries = [[entry, *more] for entry, more in (rule.get("values") or {}).items()]
            if odd := [spelling for spelling in chain(*entries) if re.search("[=|]", spelling)]:
                raise InputError(f"A spreadsheet cannot list the value {odd[0]!r}. Write .yaml.")
            if category and rule.get("also"):
                raise InputError(
                    f"A spreadsheet cannot give {name} other names in one category. Write .yaml."
                )
            cells = {
                **rule,
                "category": category,
                "attribute": name,
                "kind": next((k for k in ("count", "identifier", "yes-no") if rule.get(k)), ""),
                "values": join_cell(map(" = ".join, entries)),
                "also": join_cell((section if category else rule).get("also", [])),
                "note": "" if category else notes.get(name),
            }
            yield [_cell(cells.get(column)) for column in COLUMNS]


def _cell(value: object) -> str | None:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return None if value is None else str(value)


def _write_yaml(path: Path, schema: Schema, notes: Mapping[str, str]) -> None:
    content = json.loads(schema.as_json)
    lines = ["attributes:"]
    for name, rule in content["attributes"].items():
        first, *rest = _dumped({name: _short(rule)})
        lines += [f"{first}  # {notes[name]}" if name in notes else first, *rest]
    lines += [
        f"  # {name!r}: {note}" for name, note in notes.items() if name not in schema.attributes
    ]
    if content["categories"]:
        lines.append("categories:")
    for category, section in content["categories"].items():
        rules = {name: _short(rule) for name, rule in section["attributes"].items()}
        is_plain = not any(rules.values()) and rules.keys() <= schema.attributes.keys()
        short = {"attributes": list(rules) if is_plain else rules, "also": section["also"]}
        lines += _dumped({category: {key: setting for key, setting in short.items() if setting}})
    if schema.infer_category:
        lines.append("infer_category: true")
    path.write_text("\n".join([*lines, ""]), encoding="utf-8")


def _short(rule: Content) -> Content | str | None:
    if rule in ({"count": True}, {"identifier": True}, {"yes-no": True}):
        return next(iter(rule))
    if values := rule.pop("values", None):  # last, since it is long
        rule["values"] = (
            {e: more or None for e, more in values.items()}
            if any(values.values())
            else list(values)
        )
    return rule or None


class _Dumper(yaml.SafeDumper):
    """Short lists stand in brackets, and an empty value is left empty."""

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)


_Dumper.add_representer(type(None), lambda to, _: to.represent_scalar("tag:yaml.org,2002:null", ""))
_Dumper.add_representer(
    list,
    lambda to, items: to.represent_sequence("tag:yaml.org,2002:seq", items, len(str(items)) < 70),
)


def _dumped(content: Content) -> list[str]:
    text = yaml.dump(content, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1_000)
    return [f"  {line}" for line in text.rstrip("\n").split("\n")]
