"""The table of candidates: one row for each product, attribute and answer, with its features."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import logit

from avepipe.extractors.classifier import ValueClassifier
from avepipe.extractors.mentions import Proposer
from avepipe.extractors.neighbours import Neighbours, Votes
from avepipe.model.counts import Counts
from avepipe.model.listings import (
    DESCRIPTION,
    KEYWORDS,
    TITLE,
    Kind,
    Listings,
    answer_keys,
    cell_keys,
)

CELL = ["product", "attribute"]
INFERRED = -1  # in place of a field
# Where the text says a thing in several places, this is the order in which it is believed.
PRECEDENCE = {TITLE: 3, KEYWORDS: 2, DESCRIPTION: 1}
NAMED_LINE = 4
NO_RIVAL = -10.0  # the log-odds of a rival that is not there
CATEGORY_NEIGHBOURS = 0.25  # what a category's share of an attribute is worth, beside neighbours'
NEIGHBOUR_COLUMNS = ("vote_share", "neighbour_share", "closest_for", "closest_against")

Floats = NDArray[np.float64]
Guess = Callable[[pd.DataFrame], pd.DataFrame]  # keeps the allowed ones, with `value` and `kind`


class Proposers(NamedTuple):
    """What is learned from the labels, and cheap enough to fit once for each fold."""

    counts: Counts
    classifier: ValueClassifier | None = None
    neighbours: Neighbours | None = None


def candidate_table(
    listings: Listings, proposers: Proposers, as_guesses: Guess, least_applies: Floats
) -> pd.DataFrame:
    """A row of features for each answer that the text states, and for each guess.

    An attribute is guessed only where its `applies` is at least `least_applies`.
    """
    counts, classifier, neighbours = proposers
    table = _stated(listings, counts)
    votes = None
    if classifier and neighbours and listings.vectors is not None:
        votes = Votes(neighbours, listings.vectors)
        cells = listings.open_cells
        cells = cells[_applies(cells, listings, counts, votes) >= least_applies[cells["attribute"]]]
        voted = votes.best_answers()
        voted = voted[np.isin(cell_keys(voted), cell_keys(cells))]
        asked = pd.concat([table[[*CELL, "answer"]], voted])
        scored = classifier.scored(listings.vectors, asked, cells)
        scored = scored[~pd.Index(answer_keys(scored)).duplicated()]
        guesses = _unmentioned(pd.concat([voted, scored[[*CELL, "answer"]]]), listings.mentions)
        table = _with_guesses(table, as_guesses(guesses))
        places = pd.Index(answer_keys(scored)).get_indexer(pd.Index(answer_keys(table)))
        margins = {
            name: np.append(scored[name].to_numpy(float), 0.0)[places]
            for name in ("margin", "lead", "has_class")
        }
        table = with_columns(table, margins | votes.support(table))
    else:
        unscored = ("margin", "lead", "has_class", *NEIGHBOUR_COLUMNS)
        table = with_columns(table, dict.fromkeys(unscored, np.zeros(len(table))))
    learned = counts.of_answers(table, listings.groups)
    applies = _applies(table, listings, counts, votes)
    return with_columns(table, learned | _rivals(table) | {"applies": applies})


def best_rival(cells: NDArray[np.int64], scores: Floats, none: float) -> Floats:
    """For each row, the highest score of the other rows of its cell."""
    numbers, distinct = pd.factorize(cells)
    first, second = np.full((2, len(distinct)), none)
    np.maximum.at(first, numbers, scores)
    is_best = scores >= first[numbers]
    is_alone = np.bincount(numbers, is_best)[numbers] == 1
    np.maximum.at(second, numbers[~is_best], scores[~is_best])
    rivals: Floats = np.where(is_best & is_alone, second[numbers], first[numbers])
    return rivals


def _stated(listings: Listings, counts: Counts) -> pd.DataFrame:
    """A row for each stated answer, with the features of its best mention and its span's place."""
    mentions = listings.mentions[~listings.mentions["is_denied"]]
    mentions = with_columns(mentions, counts.of_mentions(mentions, listings.groups))
    proposer = mentions["proposer"].to_numpy()
    field = mentions["field"].to_numpy()
    is_phrase = proposer != Proposer.SPAN
    is_named = mentions["is_named"].to_numpy()
    is_free = is_phrase & ~mentions["in_own_phrase"].to_numpy()
    # Only labels can tell a width from a height, or where an unmarked line's value ends.
    is_vague = np.isin(proposer, [Proposer.SHARED_AMOUNT, Proposer.LINE]) & ~is_named
    by_field = np.array([PRECEDENCE[number] for number in sorted(PRECEDENCE)])
    precedence = np.where(is_named, NAMED_LINE, by_field[field]) * (is_free & ~is_vague)
    odds = (mentions["mention_odds"] + mentions["context_odds"]).to_numpy()
    numbers, distinct = pd.factorize(answer_keys(mentions))

    def best(*orders: NDArray[np.generic]) -> NDArray[np.int64]:
        order = np.lexsort((*reversed(orders), numbers))
        return order[np.searchsorted(numbers[order], np.arange(len(distinct)), "right") - 1]

    def count(is_counted: NDArray[np.bool_]) -> Floats:
        return np.bincount(numbers, is_counted, len(distinct)).astype(float)

    span_score, place_in_list = (mentions[n].to_numpy() for n in ("span_score", "place_in_list"))
    is_several = mentions["kind"].to_numpy() == Kind.ONE_OF_SEVERAL
    described = best(is_phrase, is_free, is_named, odds + precedence / 2)
    shown = best(span_score, precedence, odds)
    table = mentions.iloc[described].reset_index(drop=True)
    lengths = (table["end"] - table["start"]).to_numpy()
    columns = {
        **{name: mentions[name].to_numpy()[shown] for name in ("value", "field", "start", "end")},
        "span_score": span_score[shown],
        "is_proposed": is_phrase[described],  # something other than the span model found it
        "is_guess": np.zeros(len(table), bool),
        "is_line": (proposer == Proposer.LINE)[described],
        "is_doubtful": count(precedence > 0) == 0,
        "precedence": precedence[best(precedence)],
        "place_in_list": place_in_list[
            best(precedence, np.where(is_several, 1, -1) * place_in_list)
        ],
        "follows_name": count(mentions["follows_name"].to_numpy()),
        "in_title": count(is_free & (field == TITLE)),
        "in_description": count(is_free & (field == DESCRIPTION)),
        "in_keywords": count(is_free & (field == KEYWORDS)),
        "length": lengths,
        "lateness": table["tokens_before"] / (table["tokens_before"] + table["tokens_after"] + 1),
    }
    unused = ["second_before", "word_before", "word_after", "second_after", "is_denied", "proposer"]
    return _without_misfits(with_columns(table.drop(columns=unused), columns))


def _without_misfits(stated: pd.DataFrame) -> pd.DataFrame:
    """Where a value that fits the rule overlaps one that does not, drop the latter.

    So the list's `White` beats the span `White Tea`.
    """
    place = [*CELL, "field", "start", "end"]
    fits = stated["fits_rule"]
    if fits.all():
        return stated
    pairs = stated.loc[~fits, place].reset_index().merge(stated.loc[fits, place], on=place[:3])
    overlap = (pairs["start_x"] < pairs["end_y"]) & (pairs["start_y"] < pairs["end_x"])
    return stated.drop(index=pairs["index"][overlap].unique()).reset_index(drop=True)


def _unmentioned(answers: pd.DataFrame, mentions: pd.DataFrame) -> pd.DataFrame:
    """The answers that the text neither states nor denies. Only those may be guessed."""
    keys = pd.Index(answer_keys(answers))
    return answers[~keys.duplicated() & ~keys.isin(answer_keys(mentions))]


def _with_guesses(stated: pd.DataFrame, guesses: pd.DataFrame) -> pd.DataFrame:
    """Add a row for each guess. It has no mention, so those features are zero."""
    constants = {"field": INFERRED, "is_guess": True, "is_proposed": True, "fits_rule": True}
    columns = {
        name: np.full(
            len(guesses), guesses.get(name, constants.get(name, 0)), stated[name].to_numpy().dtype
        )
        for name in stated.columns
    }
    return pd.concat([stated, pd.DataFrame(columns)], ignore_index=True)


def _rivals(table: pd.DataFrame) -> dict[str, Floats]:
    """How each candidate stands against the other stated answers for its cell."""
    cells = cell_keys(table)
    precedence = table["precedence"].to_numpy(float)
    numbers, _ = pd.factorize(cells)
    is_mentioned = (table["is_proposed"] & ~table["is_guess"]).to_numpy()
    is_single = (table["kind"] != Kind.ONE_OF_SEVERAL).to_numpy()
    rival_precedence = best_rival(cells, precedence, 0)

    def others(column: str) -> Floats:
        has = table[column].to_numpy() > 0
        counts: Floats = np.bincount(numbers, has).astype(float)[numbers] - has
        return counts

    def rivals(odds: pd.Series) -> Floats:
        return best_rival(cells, np.where(is_mentioned, odds, NO_RIVAL), NO_RIVAL)

    odds = table["mention_odds"] + table["context_odds"]
    span_odds = logit(table["span_score"].to_numpy().clip(1e-2, 1 - 1e-4))
    return {
        "is_outranked": is_single & (rival_precedence > precedence),
        "is_tied": is_single & (rival_precedence == precedence) & (precedence > 0),
        "rival_precedence": rival_precedence,
        "rivals_in_title": others("in_title"),
        "rivals_in_description": others("in_description"),
        "rivals_after_name": others("follows_name"),
        "rival_odds": rivals(odds),
        "odds_lead": np.where(is_mentioned, odds - rivals(odds), NO_RIVAL),
        "context_lead": is_mentioned * (table["context_odds"] - rivals(table["context_odds"])),
        "span_odds": span_odds,
        "rival_span_score": best_rival(cells, table["span_score"].to_numpy(), 0),
    }


def _applies(
    cells: pd.DataFrame, listings: Listings, counts: Counts, votes: Votes | None
) -> Floats:
    """How much each attribute applies: the share of similar products that have a label for it."""
    having, labelled = counts.of_cells(cells, listings.groups)
    share: Floats = having / labelled.clip(min=1e-9)
    if votes:
        near, total = votes.having(cells["product"].to_numpy(), cells["attribute"].to_numpy())
        prior = CATEGORY_NEIGHBOURS * total + 1e-30
        share = (near + prior * share) / (total + prior)
    return np.where(labelled > 0, share, np.nan)  # nothing is known of a category with no labels


def with_columns(table: pd.DataFrame, columns: Mapping[str, Any]) -> pd.DataFrame:
    """As `assign`, which is slow to add many columns."""
    existing = {name: column.to_numpy() for name, column in table.items()}
    return pd.DataFrame(existing | {n: np.asarray(c) for n, c in columns.items()}, copy=False)
