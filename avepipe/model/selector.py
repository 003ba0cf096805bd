"""From products and their spans to their values: propose, rank, select, and give a confidence.

A cell is one product's attribute. A rank is the log-odds that a candidate is right, and a value's
score is its rank as a chance.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from math import isnan
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit, logit

from avepipe.config import THRESHOLD
from avepipe.core.products import FIELDS, Product, Value
from avepipe.extractors.classifier import ValueClassifier
from avepipe.extractors.neighbours import Neighbours
from avepipe.extractors.tfidf import Vocabulary, features_of
from avepipe.io.model_files import load_arrays, save_arrays
from avepipe.model.candidates import (
    CELL,
    INFERRED,
    Proposers,
    best_rival,
    candidate_table,
    with_columns,
)
from avepipe.model.confidence import Confidence, unmeasured
from avepipe.model.counts import Counts
from avepipe.model.features import CANDIDATE_FEATURES, SPAN_FEATURES
from avepipe.model.listings import Kind, ListingReader, Listings, cell_keys
from avepipe.model.ranker import Ranker, fixed_ranker, load_ranker
from avepipe.schema.rules import Rules

SETTINGS_FILE, ARRAYS_FILE = "selector.json", "selector.safetensors"

Floats = NDArray[np.float64]
Place = tuple[str | None, int | None, int | None]  # a field, a start and an end


@dataclass(frozen=True)
class Selector:
    reader: ListingReader
    vocabulary: Vocabulary | None
    proposers: Proposers
    ranker: Ranker
    span_ranker: Ranker
    confidence: Confidence
    # By attribute:
    has_spans: NDArray[np.bool_]
    takes_first_listed: NDArray[np.bool_]  # its labels give Black for `Black & White`
    least_if_stated: Floats  # how much it must apply to a product
    least_if_guessed: Floats
    uses_keywords: bool
    threshold: float = THRESHOLD

    def values(
        self,
        products: Sequence[Product],
        spans: Sequence[Sequence[Value]],
        categories: Sequence[str],
        rules: Rules,
    ) -> list[list[Value]]:
        """Each product's values, best first. The `rules` normalize them, and may forbid a guess."""
        if not self.uses_keywords:
            products = [replace(p, keywords=None) if p.keywords else p for p in products]
        vectors = self.vocabulary and self.vocabulary.vectors(list(map(features_of, products)))
        listings = self.reader.listings(products, self.reader.mentions(products), vectors)
        listings = self.reader.with_spans(listings, products, spans)
        table = self.candidates(listings, products, self.proposers)
        table["rank"] = first_ranks(table, self.ranker)
        table = with_span_features(table)
        has_spans = self.has_spans[table["attribute"]]
        table.loc[has_spans, "rank"] = self.span_ranker.rank(table[has_spans])
        return self.as_values(self.rated(self.selected(table)), categories, rules)

    def candidates(
        self, listings: Listings, products: Sequence[Product], proposers: Proposers
    ) -> pd.DataFrame:
        def as_guesses(answers: pd.DataFrame) -> pd.DataFrame:
            categories = [products[number].category for number in answers["product"].tolist()]
            attributes = answers["attribute"].tolist()
            entries = map(self.reader.entry, categories, attributes, answers["answer"].tolist())
            guesses = [
                (entry, self.reader.answer(category, self.reader.names[number], entry).kind)
                if entry
                else (None, 0)
                for category, number, entry in zip(categories, attributes, entries, strict=True)
            ]
            columns = pd.DataFrame(guesses, answers.index, ["value", "kind"])
            return pd.concat([answers, columns], axis=1)[columns["value"].notna()]

        table = candidate_table(listings, proposers, as_guesses, self.least_if_guessed)
        table["is_new_category"] = table["applies"].isna()
        table["applies"] = table["applies"].fillna(1.0)
        return table

    def selected(self, table: pd.DataFrame) -> pd.DataFrame:
        """Each cell's best candidate, and further ones that are more likely right than wrong.

        A value `is_unmeasured` if the labels say nothing of its like. It gets no confidence.
        """
        attribute = table["attribute"].to_numpy()
        kind = table["kind"].to_numpy()
        rank = table["rank"].to_numpy()
        cells = cell_keys(table)
        is_guess = table["is_guess"].to_numpy()
        has_span = table["span_score"].to_numpy() > 0
        is_several = kind == Kind.ONE_OF_SEVERAL
        in_list = table["place_in_list"].to_numpy() > 0

        # The attribute must apply to the product. The network has learned for itself where it does.
        least = np.where(
            is_guess, self.least_if_guessed[attribute], self.least_if_stated[attribute]
        )
        applies = (table["applies"].to_numpy() >= least) | has_span
        is_likely = (applies | table["is_named"].to_numpy()) & (rank >= logit(self.threshold))

        # A claim is kept whatever its rank, and so is the rest of a list. A person can decide.
        is_weak = (table["is_doubtful"] | table["is_outranked"]).to_numpy()
        is_claim = (kind >= Kind.YES) & ~is_guess & ~is_weak
        is_rest = in_list & is_several & np.isin(cells, cells[in_list & is_likely & (rank >= 0)])
        is_forced = is_claim | is_rest

        # `Men and Women` gives neither. Nothing is guessed beside that, or beside a claim.
        has_rival = in_list & ~is_several & ~self.takes_first_listed[attribute]
        is_contradicted = is_guess & np.isin(cells, cells[is_claim | has_rival])
        rows = np.flatnonzero(is_forced | (is_likely & ~is_contradicted & ~has_rival))

        is_unmeasured = ~applies | ~table["fits_rule"].to_numpy() | (is_forced & (rank < 0))
        is_unmeasured |= (table["is_new_category"] & ~table["is_proposed"]).to_numpy()
        rank = np.where(is_forced, rank.clip(min=0), rank)

        rows = rows[np.lexsort((-rank[rows], cells[rows]))]  # by cell, the best first
        is_further = np.diff(cells[rows], prepend=-1) == 0
        may_be_further = (rank >= 0) & (is_several | has_span)
        is_kept = ~is_further | may_be_further[rows]
        rows = rows[is_kept]
        marks = {
            "rank": rank[rows],
            # For confidence: an attribute's values are one group, but Yes and No are one each.
            "group": attribute[rows] * len(Kind) + kind[rows].clip(min=Kind.ONE_OF_SEVERAL),
            "is_further": is_further[is_kept],
            "is_forced": is_forced[rows],
            "is_unmeasured": is_unmeasured[rows],
        }
        return _without_overlaps(with_columns(table.iloc[rows], marks))

    def rated(self, chosen: pd.DataFrame) -> pd.DataFrame:
        """Add each value's `confidence`. One that has none goes to review by its score."""
        confidence = self.confidence.of(chosen)
        is_unmeasured = chosen["is_unmeasured"] | (chosen["is_forced"] & (confidence < 0.5))
        return with_columns(chosen, {"confidence": np.where(is_unmeasured, np.nan, confidence)})

    def as_values(
        self, rated: pd.DataFrame, categories: Sequence[str], rules: Rules
    ) -> list[list[Value]]:
        names = ["product", "attribute", "value", "field", "start", "end", "rank", "confidence"]
        order = np.argsort(-rated["rank"].to_numpy(), kind="stable")
        columns = {name: rated[name].to_numpy()[order] for name in names}
        columns["rank"] = expit(columns["rank"])
        values: list[list[Value]] = [[] for _ in categories]
        for product, attribute, value, field, start, end, score, confidence in zip(
            *(column.tolist() for column in columns.values()), strict=True
        ):
            category = categories[product]
            name = self.reader.names[attribute]
            if field == INFERRED and not rules.of(category, name).infer:
                continue
            place: Place = (None, None, None) if field == INFERRED else (FIELDS[field], start, end)
            normalized = rules.normalize(category, name, value)
            confidence = None if isnan(confidence) else confidence
            values[product].append(Value(name, value, *place, score, normalized, confidence))
        return values

    def save(self, folder: Path) -> None:
        parts: dict[str, Mapping[str, Any] | None] = {
            "counts": asdict(self.proposers.counts),
            "classifier": self.proposers.classifier and self.proposers.classifier._asdict(),
            "neighbours": self.proposers.neighbours and self.proposers.neighbours._asdict(),
            "vocabulary": self.vocabulary and self.vocabulary._asdict(),
            "confidence": self.confidence._asdict(),
            "attributes": {name: getattr(self, name) for name in _BY_ATTRIBUTE},
        }
        arrays = {
            f"{part}/{name}": array
            for part, arrays in parts.items()
            for name, array in (arrays or {}).items()
        }
        save_arrays(folder / ARRAYS_FILE, arrays)
        settings = {
            "ranker": self.ranker.save(folder, "ranker"),
            "span_ranker": self.span_ranker.save(folder, "span_ranker"),
            "uses_keywords": self.uses_keywords,
            "threshold": self.threshold,
        }
        (folder / SETTINGS_FILE).write_text(json.dumps(settings, indent=1))


_BY_ATTRIBUTE = ("has_spans", "takes_first_listed", "least_if_stated", "least_if_guessed")


def untrained_selector(reader: ListingReader) -> Selector:
    """A selector that takes phrases in the fixed order, and gives no confidence."""
    none = np.zeros(0, np.float32)
    zeros = np.zeros(len(reader.names))
    return Selector(
        reader,
        vocabulary=None,
        proposers=Proposers(Counts(none.astype(np.uint64), none, none)),
        ranker=fixed_ranker(CANDIDATE_FEATURES),
        span_ranker=fixed_ranker(SPAN_FEATURES),
        confidence=unmeasured(),
        has_spans=zeros > 0,
        takes_first_listed=zeros > 0,
        least_if_stated=zeros,
        least_if_guessed=zeros,
        uses_keywords=True,
    )


def load_selector(folder: Path, reader: ListingReader, threshold: float | None) -> Selector:
    settings = json.loads((folder / SETTINGS_FILE).read_bytes())
    parts: dict[str, dict[str, Any]] = {}
    for key, array in load_arrays(folder / ARRAYS_FILE).items():
        part, name = key.split("/")
        parts.setdefault(part, {})[name] = array
    proposers = Proposers(Counts(**parts["counts"]))
    vocabulary = None
    if "vocabulary" in parts:
        classifier = ValueClassifier(**parts["classifier"])
        neighbours = Neighbours(**parts["neighbours"])
        proposers = Proposers(proposers.counts, classifier, neighbours)
        vocabulary = Vocabulary(**parts["vocabulary"])
    return Selector(
        reader,
        vocabulary,
        proposers,
        load_ranker(folder, "ranker", settings["ranker"]),
        load_ranker(folder, "span_ranker", settings["span_ranker"]),
        Confidence(**parts["confidence"]),
        **parts["attributes"],
        uses_keywords=settings["uses_keywords"],
        threshold=settings["threshold"] if threshold is None else threshold,
    )


def first_ranks(table: pd.DataFrame, ranker: Ranker) -> Floats:
    """Rank the candidates, without their spans' scores. A span that nothing else found gets 0.

    An attribute with no labels is ranked in the fixed order.
    """
    ranks = np.zeros(len(table))
    is_proposed = table["is_proposed"].to_numpy()
    is_labelled = table["labels"].to_numpy() > 0
    for rows, own_ranker in (
        (is_proposed & is_labelled, ranker),
        (is_proposed & ~is_labelled, fixed_ranker(CANDIDATE_FEATURES)),
    ):
        ranks[rows] = own_ranker.rank(table[rows])
    return ranks


def with_span_features(table: pd.DataFrame) -> pd.DataFrame:
    """Add the columns that the span ranker reads, from the first `rank` and the spans' scores."""
    is_proposed = table["is_proposed"].to_numpy()
    has_span = table["span_score"].to_numpy() > 0
    first_rank = table["rank"].to_numpy().clip(-5, 5)
    return table.assign(
        first_rank=first_rank,
        rank_without_span=first_rank * ~has_span,
        rival_chance=best_rival(cell_keys(table), expit(first_rank) * is_proposed, 0),
        has_span=has_span,
        span_odds=table["span_odds"] * has_span,
        is_new=~is_proposed,
    )


def _without_overlaps(chosen: pd.DataFrame) -> pd.DataFrame:
    """Of two values for a cell that overlap, keep the better. The rows must come best first."""
    if not chosen["is_further"].any():
        return chosen
    places = chosen[[*CELL, "field", "start", "end"]].assign(order=np.arange(len(chosen)))
    pairs = places[chosen["is_further"]].merge(places, on=[*CELL, "field"])
    overlap = (pairs["start_x"] < pairs["end_y"]) & (pairs["start_y"] < pairs["end_x"])
    beaten = pairs["order_x"][overlap & (pairs["order_y"] < pairs["order_x"])]
    return chosen[~places["order"].isin(beaten)]
