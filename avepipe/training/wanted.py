"""Labels in the schema's terms: its categories, its attributes, and its names for them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain

from avepipe.core.labels import Labelled, attributes_by_category, with_first_spellings
from avepipe.core.names import by_key
from avepipe.schema.categories import ANY_CATEGORY, main_category
from avepipe.schema.schema import Schema
from avepipe.text.keys import value_key
from avepipe.text.markup import as_shown

SAME_START = 1_000  # characters of a text that tell it from others; a workbook cuts long ones
MOST_SHARED = 50  # more attributes than this cannot all suit every category


def wanted_labels(labels: Iterable[Labelled], schema: Schema) -> list[Labelled]:
    """The labels of the schema's attributes, or all if it names none."""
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
    category_of = cache(lambda category: schema.category(category) or main_category(category))
    read = (
        replace(row, product=replace(row.product, category=category_of(row.product.category)))
        for row in labels
    )
    known: dict[str, list[str]] = {category: [] for category in schema.categories}
    return with_first_spellings(read, known | {"": list(schema.names.values())})


def served_attributes(
    labels: Sequence[Labelled], schema: Schema, categories: Iterable[str] = ()
) -> dict[str, list[str]]:
    """Each category's attributes: those that the schema gives it, or else those of its labels.

    `categories` are a catalog's, which need have no labels.
    """
    if not schema.names or (not schema.categories and labels and len(schema.names) > MOST_SHARED):
        return attributes_by_category(labels)
    names = by_key(schema.category(name) or main_category(name) for name in categories)
    names |= by_key([*schema.categories, *(row.product.category for row in labels)])
    if not schema.categories:
        names[ANY_CATEGORY] = ANY_CATEGORY
    served = {category: sorted(schema.wanted(category)) for category in sorted(names.values())}
    return {category: wanted for category, wanted in served.items() if wanted}


def combine(sellers: Sequence[Labelled], *checked: Sequence[Labelled]) -> list[Labelled]:
    """Partial labels as one list. Where two rows give a product's attribute, the later one wins.

    A product is known by its id, or else by its text as a page shows it. A label takes the
    family and keywords of its seller's row.
    """
    rows = with_first_spellings(chain(sellers, *checked))
    by_id: dict[str, list[int]] = defaultdict(list)
    by_text: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for number, row in enumerate(rows if len(rows) > len(sellers) else []):
        texts = (row.product.title, row.product.description or "")
        text = tuple(value_key(as_shown(text)[0])[:SAME_START] for text in texts)
        earlier = by_id.get(row.product_id or "") or by_text[text]
        if not row.by_seller:
            for other in earlier:
                rows[other], rows[number] = _overruled(rows[other], rows[number])
        by_text[text].append(number)
        if row.product_id:
            by_id[row.product_id].append(number)
    return [row for row in rows if row.attributes or not row.by_seller]


def _overruled(earlier: Labelled, label: Labelled) -> tuple[Labelled, Labelled]:
    """Let a label overrule an earlier row of its product. An unchecked one gives way instead."""

    def unless_in(row: Labelled, other: Labelled) -> Labelled:
        kept = {
            name: values for name, values in row.attributes.items() if name not in other.attributes
        }
        return replace(row, attributes=kept)

    keywords = label.product.keywords or earlier.product.keywords
    label = replace(
        label,
        product=replace(label.product, keywords=keywords),
        product_id=label.product_id or earlier.product_id,
        parent_id=label.parent_id or earlier.parent_id,
    )
    if label.checked:
        return unless_in(earlier, label), label
    return earlier, unless_in(label, earlier)
