"""From labels and a schema to the tables that a model learns from."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from itertools import chain, compress
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from avepipe.config import Training
from avepipe.core.labels import Labelled, attributes_by_category, without_attributes
from avepipe.core.names import by_key, name_key
from avepipe.core.steps import step, with_progress
from avepipe.errors import InputError
from avepipe.extractors.tfidf import Vocabulary, features_of, learn_vocabulary
from avepipe.model.listings import KEYWORDS, ListingReader, Listings, answer_keys, cell_keys
from avepipe.model.ranker import FOLDS
from avepipe.schema.rules import PARTED, Rules
from avepipe.schema.schema import Schema
from avepipe.schema.spellings import MAJORITY, Commonest, learn_spellings, normalized_pairs
from avepipe.text.keys import value_key, word_key
from avepipe.text.texts import Text, read_texts
from avepipe.text.tokens import whole_words
from avepipe.training.families import families, folds
from avepipe.training.plans import AttributePlan, attribute_plans
from avepipe.training.sellers import CatalogFacts
from avepipe.training.wanted import served_attributes, wanted_labels


class TrainingSet(NamedTuple):
    """The labels as tables. In each, `product` is the number of a row."""

    rows: list[Labelled]
    partial: bool
    families: NDArray[np.int64]
    folds: NDArray[np.int64]
    reader: ListingReader
    listings: Listings  # with only the labelled cells, and their mentions' `is_right` and `weight`
    cells: pd.DataFrame  # each labelled `product` and `attribute`, be it absent or not
    labels: pd.DataFrame  # each right `answer` of those
    plans: list[AttributePlan] = []
    vocabulary: Vocabulary | None = None

    @property
    def rules(self) -> Rules:
        return self.reader.rules

    def with_cell_columns(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Those of `rows` whose cell is labelled, with `is_right` and the columns of their cell."""
        places = pd.Index(cell_keys(self.cells)).get_indexer(pd.Index(cell_keys(rows)))
        rows = rows[places >= 0]
        cells = self.cells.iloc[places[places >= 0], 2:]
        rows = pd.concat([rows.reset_index(drop=True), cells.reset_index(drop=True)], axis=1)
        return rows.assign(is_right=np.isin(answer_keys(rows), answer_keys(self.labels)))


@step("prepare the labels")
def training_set(
    labelled: Sequence[Labelled],
    schema: Schema,
    training: Training,
    catalog: CatalogFacts | None = None,
    *,
    partial: bool,
    only_labelled: bool = False,
) -> TrainingSet:
    """Read the labelled rows, and plan each attribute. Only learned attributes keep their values.

    With `only_labelled`, it serves no more than the labels name, whatever the schema asks for.
    """
    catalog = catalog or CatalogFacts()
    rows = wanted_labels(labelled, schema)
    attributes = served_attributes(rows, schema, catalog.categories)
    if only_labelled:
        attributes = attributes_by_category(rows)
    if not attributes and not schema.infer_category:
        raise InputError(
            "No product has a value, and no schema says what to look for. Map the columns of "
            "values, as in --attribute-column Brand=Vendor, or give --schema."
        )
    family = families(rows)
    data = _read(rows, family, schema, attributes, training.seed, partial)
    labels = data.labels.assign(is_spelled=_are_spelled(data))
    plans = attribute_plans(data.reader, labels, data.listings.mentions, training)
    unlearned = {plan.attribute for plan in plans if not plan.is_learned}
    rows = only_attributes(rows, set(data.reader.names) - unlearned)
    if unlearned and not schema.names:
        attributes = without_attributes(attributes, unlearned)
        if not attributes and not schema.infer_category:
            causes = (f"{plan.attribute}: {plan.note}" for plan in plans[:20])
            raise InputError("No attribute can be learned.\n  " + "\n  ".join(causes))
        data = _read(rows, family, schema, attributes, training.seed, partial)
    elif unlearned:
        data = _without_labels_of(data, [data.reader.numbers[name] for name in unlearned])
    if not schema.names and not attributes:  # it learns only to infer categories
        attributes = {row.product.category: [] for row in rows}
    learned = by_key(set(data.reader.names) - unlearned)
    sellers = {key: spellings for key, spellings in catalog.spellings.items() if key in learned}
    reader = ListingReader(learned_rules(rows, schema, sellers), attributes)
    return _with_vectors(data._replace(rows=rows, reader=reader, plans=plans))


def learned_rules(rows: Sequence[Labelled], schema: Schema, sellers: Commonest) -> Rules:
    """The schema's rules, with the spellings of these rows and the synonyms that they state."""
    spellings = learn_spellings(rows)
    rules = Rules(schema, spellings)
    votes: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for row in rows:
        for name, value, form in normalized_pairs(row):
            if rules.of(row.product.category, name).is_listed and (
                entry := rules.normalize(row.product.category, name, form)
            ):
                votes[name_key(name), value_key(value)][entry] += 1
    synonyms: Commonest = defaultdict(dict)
    for (name, value), entries in votes.items():
        entry, count = entries.most_common(1)[0]
        if count >= MAJORITY * entries.total():
            synonyms[name][value] = entry
    update = {"sellers": sellers, "synonyms": dict(synonyms)}
    return Rules(schema, spellings.model_copy(update=update))


def only_attributes(rows: Iterable[Labelled], names: Collection[str]) -> list[Labelled]:
    return [
        replace(
            row,
            attributes={name: values for name, values in row.attributes.items() if name in names},
            normalized={name: forms for name, forms in row.normalized.items() if name in names},
        )
        for row in rows
    ]


def _read(
    rows: list[Labelled],
    family: NDArray[np.int64],
    schema: Schema,
    attributes: dict[str, list[str]],
    seed: int,
    partial: bool,
) -> TrainingSet:
    reader = ListingReader(learned_rules(rows, schema, {}), attributes)
    cells, labels = _labelled_cells(rows, reader, partial)
    fold = folds(family, FOLDS, seed)
    by_row = pd.DataFrame(
        {
            "family": family,
            "fold": fold,
            "products": np.array([row.weight for row in rows], float),
            "by_seller": np.array([row.by_seller for row in rows], bool),
            "is_checked": np.array([row.checked for row in rows], bool),
            "is_random_sample": np.array([row.is_random_sample for row in rows], bool),
        }
    )
    cells = cells.join(by_row, on="product")
    cells["weight"] = 1 / cells.groupby(["family", "attribute"])["product"].transform("size")
    listings = _read_out_of_fold(rows, fold, reader)
    data = TrainingSet(rows, partial, family, fold, reader, listings, cells, labels)
    mentions = data.with_cell_columns(listings.mentions)
    # A shop's option is a keyword and a seller's value at once. A gap has no such line to go by.
    is_own_option = (mentions["field"] == KEYWORDS) & mentions["is_named"] & mentions["by_seller"]
    open_cells = listings.open_cells[np.isin(cell_keys(listings.open_cells), cell_keys(cells))]
    listings = listings._replace(mentions=mentions[~is_own_option], open_cells=open_cells)
    return data._replace(listings=listings, labels=data.with_cell_columns(labels))


def _read_out_of_fold(
    rows: Sequence[Labelled], fold: NDArray[np.int64], reader: ListingReader
) -> Listings:
    """Read each row as a new product would be read: knowing only the other folds' values."""
    products = [row.product for row in rows]
    parts = []
    for number in with_progress(range(FOLDS), "Reading"):
        rules = learned_rules(list(compress(rows, fold != number)), reader.rules.schema, {})
        in_fold = np.flatnonzero(fold == number)
        mentions = ListingReader(rules, reader.attributes).mentions([products[n] for n in in_fold])
        parts.append(mentions.assign(product=in_fold[mentions["product"]]))
    return reader.listings(products, pd.concat(parts, ignore_index=True), None)


def _labelled_cells(
    rows: Sequence[Labelled], reader: ListingReader, partial: bool
) -> tuple[pd.DataFrame, pd.DataFrame]:
    has_values = {name for row in rows for name, values in row.attributes.items() if values}
    cells = []
    answers = []
    for number, row in enumerate(rows):
        category = row.product.category
        served = has_values.intersection(reader.attributes.get(category, ()))
        for name in sorted(served if row.checked and not partial else served & {*row.attributes}):
            cells.append(cell := (number, reader.numbers[name]))
            values = reader.rules.answers(row, name)
            if row.by_seller:  # of `Metal, Plastic`, either is right
                parts = (part for value in values for part in PARTED.split(value))
                values += list(filter(reader.rules.entries(category, name).find, parts))
            answers.append([(*cell, reader.answer(category, name, v).answer) for v in values])
    kinds = [("product", int), ("attribute", int), ("answer", np.uint64)]
    labels = pd.DataFrame(np.array(list(chain(*answers)), kinds)).drop_duplicates()
    return pd.DataFrame(np.array(cells, kinds[:2])), labels


def _are_spelled(data: TrainingSet) -> list[bool]:
    """For each label, whether its product's text holds one of the cell's values as whole words."""

    def spaced(text: Text) -> str:
        # `Men's` states Men, and no size S.
        words = (word for word in whole_words(text.words) if word.lower() not in ("'s", "’s"))
        return f" {' '.join(filter(None, map(word_key, words)))} "

    spaced_value = cache(lambda value: spaced(Text("title", value)))

    @lru_cache(maxsize=1)  # the labels come product by product
    def listing(number: int) -> str:
        return "".join(map(spaced, read_texts(data.rows[number].product)))

    def is_spelled(number: int, attribute: int) -> bool:
        row = data.rows[number]
        name = data.reader.names[attribute]
        if data.rules.of(row.product.category, name).yes_no:
            return False
        return any(spaced_value(value) in listing(number) for value in row.attributes.get(name, ()))

    return list(map(is_spelled, data.labels["product"].tolist(), data.labels["attribute"].tolist()))


def _without_labels_of(data: TrainingSet, attributes: Sequence[int]) -> TrainingSet:
    def kept(rows: pd.DataFrame) -> pd.DataFrame:
        return rows[~rows["attribute"].isin(attributes)]

    listings = data.listings._replace(mentions=kept(data.listings.mentions))
    return data._replace(listings=listings, cells=kept(data.cells), labels=kept(data.labels))


def _with_vectors(data: TrainingSet) -> TrainingSet:
    """Add TF-IDF vectors, if sellers' values or lists may have answers that no text states."""
    has_labelled_list = any(plan.is_listed and plan.labelled for plan in data.plans)
    if not (data.labels["by_seller"].any() or has_labelled_list):
        return data
    hashes = [features_of(row.product) for row in data.rows]
    vocabulary = learn_vocabulary(hashes, data.families)
    listings = data.listings._replace(vectors=vocabulary.vectors(hashes))
    return data._replace(listings=listings, vocabulary=vocabulary)
