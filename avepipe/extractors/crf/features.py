"""The features of the paper's table 5. The previous tag is the CRF's own transition weights."""

from collections.abc import Sequence

EDGE = ""  # the word before the first and after the last
PREVIOUS, CURRENT, NEXT = SLOTS = range(3)
POSITION_STEPS = 10


def word_features(word: str) -> list[str]:
    """The features that a word gives itself and both neighbours. `word` has its leading space."""
    bare = lowered(word)
    features = [f"word={bare}", f"class={word_class(word)}"]
    for size in range(1, min(len(bare), 3) + 1):
        features += [f"prefix={bare[:size]}", f"suffix={bare[-size:]}"]
    return features


def place_features(words: Sequence[str]) -> list[tuple[str, ...]]:
    """The features that each word keeps to itself: the bigrams on each side, length, position."""
    around = [EDGE, EDGE, *map(lowered, words), EDGE, EDGE]
    return [
        (
            f"left={around[place]} {around[place + 1]}",
            f"right={around[place + 3]} {around[place + 4]}",
            f"length={len(around[place + 2])}",
            f"position={place * POSITION_STEPS // len(words)}",
        )
        for place in range(len(words))
    ]


def lowered(word: str) -> str:
    """The form under which word vectors know a word."""
    return word.strip().lower()


def word_class(word: str) -> str:
    """Letter case, and whether a space comes first: the tokenizer splits `Men's` in three."""
    bare = word.strip()
    classes = {
        "digits": bare.isdigit(),
        "lower": bare.islower(),
        "Initcap": bare.istitle(),
        "ALLCAPS": bare.isupper(),
        "UpperCamelCase": bare[:1].isupper(),
        "lowerCamelCase": bare[:1].islower(),
        "symbol": True,
    }
    name = next(name for name, applies in classes.items() if applies)
    return name if word.startswith(" ") else f"{name} joined"
