"""Fitting the chooser: linear SVMs for each attribute's values, and for whether it applies."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from avepipe.cleaning.rules import Rules
from avepipe.core.answers import value_key
from avepipe.core.labels import Labelled
from avepipe.core.steps import with_progress
from avepipe.extractors.choice.chooser import UNLISTED_CLASS, Choice, Chooser, answer_hash
from avepipe.extractors.choice.features import BLOCKS, features_of, learn_vocabulary
from avepipe.extractors.choice.svm import Linear, constant, one_against_the_rest

MOST_CLASSES = 200  # of an attribute with no list: its commonest values
LEAST_COVERED = 0.3  # if those cover less, as with brands, only the neighbours are asked
COMMON_WORD = 1_000  # in this many titles, it makes no neighbour


def train_chooser(
    labels: Sequence[Labelled], attributes: Collection[str], rules: Rules, *, partial: bool
) -> Chooser:
    hashes = [features_of(row.product) for row in labels]
    vocabulary, counts = learn_vocabulary(hashes)
    rows = vocabulary.rows(hashes)
    answers: dict[str, dict[int, list[str]]] = defaultdict(dict)  # by attribute and row
    absent, by_category = defaultdict(list), defaultdict(list)
    for number, row in enumerate(labels):
        if row.by_seller or (
            row.checked and not partial
        ):  # who leaves an attribute out tells something of it
            by_category[row.product.category].append(number)
        for name in row.attributes.keys() & attributes:
            if keys := [value_key(answer) for answer in rules.answers(row, name)]:
                answers[name][number] = keys
            else:
                absent[name].append(number)

    choices, fitted, size = {}, [], 0
    for name in with_progress(sorted(answers), "Choosing"):
        categories = sorted({labels[number].product.category for number in answers[name]})
        if classes := _classes(name, answers[name].values(), categories, rules):
            others = {*absent[name], *chain(*(by_category[each] for each in categories))}
            applies, usual = _applies(
                rows, list(answers[name]), sorted(others - answers[name].keys())
            )
            choices[name] = Choice(first=size, classes=classes, usual=usual)
            is_sellers = any(labels[number].by_seller for number in answers[name])
            fitted += [applies, _which(rows, answers[name], classes, is_sellers)]
            size += 1 + len(classes)
    weights, biases = zip(*fitted or [constant(rows, [])], strict=True)
    is_telling = (vocabulary.hashes >> 32 == 0) & (counts < COMMON_WORD)
    titles = (rows @ sparse.diags_array(is_telling / BLOCKS[0] ** 2, dtype=np.float32)).T.tocsr()
    stacked = sparse.vstack(weights, "csr", np.float32), np.concatenate(biases, dtype=np.float32)
    return Chooser(choices, vocabulary, *stacked, titles, *_answered(answers, len(labels)))


def _classes(
    name: str, answers: Iterable[list[str]], categories: Sequence[str], rules: Rules
) -> list[str]:
    uses = Counter(chain(*answers))
    lists = {id(phrases := rules.phrases(category, name)): phrases for category in categories}
    entries = {value_key(entry) for phrases in lists.values() for entry in phrases.values()}
    repeated = (key for key, count in uses.most_common() if count > 1 and key)
    classes = list(
        islice(
            (key for key in repeated if key in entries or not entries),
            None if entries else MOST_CLASSES,
        )
    )
    is_enough = entries or sum(uses[key] for key in classes) >= LEAST_COVERED * uses.total()
    return [UNLISTED_CLASS, *classes] if classes and is_enough else []


def _which(
    rows: sparse.csr_array, answers: Mapping[int, list[str]], classes: list[str], is_sellers: bool
) -> Linear:
    """Sellers' values are as common as in the catalog. In labels, rare ones need more weight."""
    columns = {key: column for column, key in enumerate(classes)}
    truth = np.zeros((len(answers), len(classes)), bool)
    for place, keys in enumerate(answers.values()):
        truth[place, [columns.get(key, 0) for key in keys]] = True
    rarity = truth.sum(0)[truth.argmax(1)] ** (0.0 if is_sellers else -0.5)
    return one_against_the_rest(rows[list(answers)], truth, rarity / rarity.mean())


def _applies(
    rows: sparse.csr_array, having: list[int], lacking: list[int]
) -> tuple[Linear, float | None]:
    """Sellers skip fields at random too, so a product is judged against those known to have it."""
    rng = np.random.default_rng(0)
    lacking = rng.permutation(lacking)[: 3 * len(having) + 2_000].tolist()
    numbers = rng.permutation(having + lacking).astype(int)
    has, is_held = np.isin(numbers, having), np.arange(len(numbers)) % 5 == 0
    if len(set(has[is_held])) == 2:
        weights, bias = one_against_the_rest(rows[numbers[~is_held]], has[~is_held, None])
        margins = (rows[numbers[is_held]] @ weights.T).toarray()[:, 0] + bias
        chances = (margins.clip(-1, 1) + 1) / 2
        usual, other = chances[has[is_held]].mean(), chances[~has[is_held]].mean()
        if usual > 1.3 * other:
            return one_against_the_rest(rows[numbers], has[:, None]), round(float(usual), 3)
    return constant(rows, [True]), None


def _answered(
    answers: Mapping[str, Mapping[int, list[str]]], count: int
) -> tuple[sparse.csr_array, NDArray[np.int64]]:
    pairs = {
        (number, answer_hash(name, key))
        for name, own in answers.items()
        for number, keys in own.items()
        for key in ("", *keys)
    }
    numbers, hashes = np.array(sorted(pairs), np.int64).reshape(-1, 2).T
    distinct, columns = np.unique(hashes, return_inverse=True)
    ones = np.ones(len(pairs), np.float32)
    return sparse.csr_array((ones, (numbers, columns)), (count, len(distinct))), distinct
