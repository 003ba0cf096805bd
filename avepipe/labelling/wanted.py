"""Labels in the schema's terms: its categories, its attributes, and its names for them."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cache

from avepipe.core.categories import main_category
from avepipe.core.labels import Labelled, attributes_by_category, with_first_spellings
from avepipe.core.schema import Schema

MOST_SHARED = 50  # more attributes than this cannot all suit every category


def wanted_labels(labels: Iterable[Labelled], schema: Schema) -> list[Labelled]:
    """With no schema, all of them. A row that has nothing wanted is left out."""
    wanted = cache(lambda category: set(schema.wanted(category)))
    rows = in_schemas_categories(labels, schema)
    if not schema.names:
        return rows
    return [
        replace(
            row,
            attributes={name: values for name, values in row.attributes.items() if name in names},
        )
        for row in rows
        if (names := wanted(row.product.category))
        and not (row.by_seller and names.isdisjoint(row.attributes))
    ]


def in_schemas_categories(labels: Iterable[Labelled], schema: Schema) -> list[Labelled]:
    category_of = cache(lambda given: schema.category(given) or main_category(given))
    read = (
        replace(row, product=replace(row.product, category=category_of(row.product.category)))
        for row in labels
    )
    known: dict[str, list[str]] = {category: [] for category in schema.categories}
    return with_first_spellings(read, known | {"": list(schema.names.values())})


def served_attributes(
    labels: Sequence[Labelled], learned: Collection[str], schema: Schema
) -> dict[str, list[str]]:
    """Each category's learned attributes: those that the schema gives it, or else its labels."""
    if schema.names and (schema.categories or len(schema.names) <= MOST_SHARED):
        categories = {*schema.categories, *(row.product.category for row in labels)}
        given = {category: schema.wanted(category) for category in categories}
    else:
        given = attributes_by_category(labels)
    served = {
        category: sorted(n for n in given[category] if n in learned) for category in sorted(given)
    }
    return {category: names for category, names in served.items() if names}
