"""BIO tags: from labels, to spans, and scored token by token."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from avepipe.text.texts import Text
from avepipe.text.tokens import find_spans

OUTSIDE = "O"


def bio_tags(text: Text, attributes: Mapping[str, Sequence[str]]) -> list[str]:
    """A token takes one tag, so of two values that overlap the longer wins."""
    spans = [
        (first, last, name)
        for name, values in attributes.items()
        for value in values
        for first, last in find_spans(text.tokens, value)
    ]
    tags = [OUTSIDE] * len(text.tokens)
    for first, last, name in sorted(spans, key=lambda span: (span[0] - span[1], span)):
        if all(tag == OUTSIDE for tag in tags[first : last + 1]):
            tags[first : last + 1] = [f"B-{name}"] + [f"I-{name}"] * (last - first)
    return tags


def tagged_spans(tags: Sequence[str]) -> Iterator[tuple[str, int, int]]:
    """Each entity's attribute, first token and last. An I with no B before it opens one too."""
    first = 0
    for place, (tag, following) in enumerate(zip(tags, [*tags[1:], OUTSIDE], strict=True)):
        if following != f"I-{tag[2:]}":
            if tag != OUTSIDE:
                yield tag[2:], first, place
            first = place + 1


def token_f1(truth: Iterable[str], predicted: Iterable[str]) -> float:
    """The paper's score: F1 of each plain tag, "no tag" included, weighted by its frequency."""
    pairs = [(a[2:], b[2:]) for a, b in zip(truth, predicted, strict=True)]
    labelled = Counter(a for a, _ in pairs)
    guessed = Counter(b for _, b in pairs)
    right = Counter(a for a, b in pairs if a == b)
    weighted = sum(n * 2 * right[tag] / (n + guessed[tag]) for tag, n in labelled.items())
    return 100 * weighted / max(len(pairs), 1)
