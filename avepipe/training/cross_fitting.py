"""Fitting the selector on every labelled cell, with no answer judged by a part that has seen it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from avepipe.config import TARGET_PRECISION, THRESHOLD
from avepipe.core.products import Value
from avepipe.core.steps import step, with_progress
from avepipe.extractors.classifier import fit_classifier
from avepipe.extractors.neighbours import fit_neighbours
from avepipe.model.candidates import Proposers
from avepipe.model.confidence import answers_lacking, fit_confidence
from avepipe.model.counts import fit_counts
from avepipe.model.features import CANDIDATE_FEATURES, SPAN_FEATURES
from avepipe.model.listings import answer_keys, cell_keys
from avepipe.model.ranker import FOLDS, fit_ranker
from avepipe.model.selector import Selector, first_ranks, untrained_selector, with_span_features
from avepipe.training.training_set import TrainingSet

# Of how much an attribute applies to the products that have it, another product needs this much.
APPLIES_IF_STATED = 0.15
APPLIES_IF_GUESSED = 0.55
MOST_UNGUESSED = 0.25  # the share of products with the attribute that may be denied a guess
HABIT_CASES = 30  # families
ENOUGH_ABSENT = 0.1  # from this share of absent labels, the ranker needs no `applies` limit


class HeldOutSpans(NamedTuple):
    """A span model's answers for rows that it did not learn from."""

    attributes: Collection[str] = ()
    by_row: Mapping[int, Sequence[Value]] = {}  # vetted


class Fitted(NamedTuple):
    selector: Selector
    cells: pd.DataFrame  # the checked ones that it was judged on
    values: pd.DataFrame  # what it chose for those, each with a confidence
    lacking: int  # checked answers, without which no value has a confidence


@step("fit the ranker")
def fit_selector(data: TrainingSet, spans: HeldOutSpans, threshold: float | None = None) -> Fitted:
    has_spans = np.isin(data.reader.names, list(spans.attributes))
    selector = replace(
        untrained_selector(data.reader),
        vocabulary=data.vocabulary,
        proposers=_fit_proposers(data, np.ones(len(data.rows), bool)),
        has_spans=has_spans,
        takes_first_listed=_takes_first_listed(data),
        # The ranker cannot judge keywords if it has seen none.
        uses_keywords=data.labels.empty or any(row.product.keywords for row in data.rows),
        threshold=threshold or THRESHOLD,
    )
    table = _out_of_fold(data, selector, spans)
    selector = _with_least_applies(selector, data, table)

    table["rank"] = first_ranks(table, selector.ranker)
    is_training = table["is_proposed"] & (table["labels"] > 0)
    ranker, table.loc[is_training, "rank"] = fit_ranker(table[is_training], CANDIDATE_FEATURES)

    def is_judged(rows: pd.DataFrame) -> NDArray[np.bool_]:
        """The span model has answered only for its held-out rows."""
        return np.isin(rows["product"], list(spans.by_row)) | ~np.take(has_spans, rows["attribute"])

    table = with_span_features(table[is_judged(table)])
    by_network = has_spans[table["attribute"]]
    span_ranker, table.loc[by_network, "rank"] = fit_ranker(table[by_network], SPAN_FEATURES)

    chosen = selector.selected(table[table["is_checked"]])
    answers = chosen[~chosen["is_unmeasured"] & ~chosen["is_further"]]
    confidence = fit_confidence(answers)
    selector = replace(selector, ranker=ranker, span_ranker=span_ranker, confidence=confidence)
    cells = data.cells[is_judged(data.cells) & data.cells["is_checked"]]
    return Fitted(selector, cells, selector.rated(chosen), answers_lacking(answers))


def _out_of_fold(data: TrainingSet, selector: Selector, spans: HeldOutSpans) -> pd.DataFrame:
    """Each fold's candidates, by proposers that were fitted without it."""
    products = [row.product for row in data.rows]
    tables = []
    mentions = data.listings.mentions.drop(columns=[*data.cells.columns[2:], "is_right"])
    by_row = [spans.by_row.get(number, ()) for number in range(len(products))]
    listings = data.reader.with_spans(data.listings._replace(mentions=mentions), products, by_row)
    for fold in with_progress(range(FOLDS), "Cross-fitting"):
        numbers = np.flatnonzero(data.folds == fold)
        is_training = data.folds != fold
        proposers = _fit_proposers(data, is_training)
        table = selector.candidates(
            listings.take(numbers), [products[n] for n in numbers], proposers
        )
        tables.append(table.assign(product=numbers[table["product"]]))
    return data.with_cell_columns(pd.concat(tables, ignore_index=True))


def _fit_proposers(data: TrainingSet, is_training: NDArray[np.bool_]) -> Proposers:
    cells, labels, mentions = (
        rows[is_training[rows["product"]]]
        for rows in (data.cells, data.labels, data.listings.mentions)
    )
    counts = fit_counts(mentions[~mentions["is_denied"]], labels, data.listings.groups)
    if (vectors := data.listings.vectors) is None or labels.empty:
        return Proposers(counts)
    # Sellers' values are as common as in the catalog. In labels, rare ones need more weight.
    rarity = labels.groupby("answer")["weight"].transform("sum") ** -0.5
    rarity /= rarity.groupby(labels["attribute"]).transform("mean")
    weighted = labels.assign(weight=labels["weight"] * rarity.where(~labels["by_seller"], 1))
    neighbours = fit_neighbours(vectors, cells, labels, len(data.reader.names))
    return Proposers(counts, fit_classifier(vectors, weighted), neighbours)


def _takes_first_listed(data: TrainingSet) -> NDArray[np.bool_]:
    """For each attribute, whether its labels nearly always take the first of two joined entries."""
    mentions = data.listings.mentions
    firsts = mentions[mentions["place_in_list"] == 1].drop_duplicates(["family", "attribute"])
    alone = data.labels.drop_duplicates(["product", "attribute"], keep=False)
    is_taken = pd.Series(np.isin(answer_keys(firsts), answer_keys(alone)))
    habits = is_taken.groupby(firsts["attribute"].to_numpy()).agg(["size", "mean"])
    habitual = habits.index[(habits["size"] >= HABIT_CASES) & (habits["mean"] >= TARGET_PRECISION)]
    return np.isin(np.arange(len(data.reader.names)), habitual)


def _with_least_applies(selector: Selector, data: TrainingSet, table: pd.DataFrame) -> Selector:
    """Set how much an attribute must apply to a product, going by its neighbours, to get a value.

    This stands in for absences, which partial labels seldom state.
    """
    attributes = pd.RangeIndex(len(data.reader.names))

    def mean(column: "pd.Series | NDArray[np.bool_]") -> NDArray[np.float64]:
        means = (
            pd.Series(np.asarray(column, float)).groupby(data.cells["attribute"].to_numpy()).mean()
        )
        return means.reindex(attributes, fill_value=0).to_numpy()

    cells = table[~table["is_new_category"]].drop_duplicates(["product", "attribute"])
    applies = cells.groupby("attribute")["applies"]
    is_absent = ~np.isin(cell_keys(data.cells), cell_keys(data.labels))
    is_gated = data.partial & (mean(is_absent) < ENOUGH_ABSENT)
    is_sellers = mean(data.cells["by_seller"]) > 0.5

    usual, lowest = (
        figure.reindex(attributes, fill_value=0).to_numpy()
        for figure in (applies.mean(), applies.quantile(MOST_UNGUESSED))
    )
    return replace(
        selector,
        least_if_stated=APPLIES_IF_STATED * usual * is_gated,
        least_if_guessed=np.minimum(APPLIES_IF_GUESSED * usual, lowest) * (is_gated & is_sellers),
    )
