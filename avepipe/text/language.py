"""The words of each language, from the tables in `languages/`. A catalog may mix them all."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import regex
import yaml
from pydantic import BaseModel


class Language(BaseModel, extra="forbid"):
    # What tells the language:
    stemmer: str | None = None  # Snowball's name for it
    letters: str = ""  # letters that only this language has
    markers: list[str] = []  # small words that the others lack
    words: list[str] = []  # common words in a schema's lists
    # Denial:
    negations: list[str] = []  # `not decaf`
    prefixes: list[str] = []  # those of them that deny only the next word: `non slip`
    contrasts: list[str] = []  # they end what a negation denies: `not cheap but waterproof`
    without: list[str] = []  # `without lime and mint`
    lists_without: list[str] = []  # those of them that a list with commas may follow
    ambiguous: list[str] = []  # those of either that mean something else in another language
    harmless: list[str] = []  # words that deny in another language, and not in this one
    free: list[str] = []  # `gluten free`
    free_endings: list[str] = []  # which several words may share: `gluten- und laktosefrei`
    not_free: list[str] = []  # `free shipping`
    fillers: list[str] = []  # may stand between a denial and its value: `not certified vegan`
    partly: list[str] = []  # `no sugar added`
    hedges: list[str] = []  # `almost sugar free`
    praises: list[str] = []  # what no product is free of: `vegan and gluten free`
    excluded: list[str] = []  # they deny what stands before: `batteries not included`
    elsewhere: list[str] = []  # what follows is another product: `also available in red`
    contains: list[str] = []
    avoided: list[str] = []  # what products are often free of
    conjunctions: list[str] = []
    alternatives: list[str] = []
    own_alternatives: list[str] = []  # those that mean something else in another language
    affirmatives: list[str] = []  # what a cell holds for yes
    negatives: list[str] = []
    # Words that change a value:
    fake_before: list[str] = []  # `faux leather`
    fake_after: list[str] = []  # `leather look`
    imitated: list[str] = []  # materials that these change, under any attribute
    intensifiers: list[str] = []  # `extra large`
    sizes: list[str] = []  # the words that those change
    editions: list[str] = []  # `iPhone 15 Pro` is no `iPhone 15`
    made_for: list[str] = []  # the brands that follow are not the product's
    meant_for: list[str] = []  # nor is the next one
    machines: list[str] = []  # nor one after these: `filtre pour aspirateur Dyson`
    fixed_phrases: list[str] = []  # a word of one is no colour, size or gender: `green tea`
    misnomers: dict[str, list[str]] = {}  # where a word is no value at all: `coconut milk`
    topics: dict[str, list[str]] = {}  # words in an attribute's name that say what it is about
    # Amounts:
    counts: dict[str, int] = {}
    packs_of: list[str] = []
    bounds: list[str] = []  # `up to 12` is no count
    limits: list[str] = []  # those of them that mean the same before any amount
    units: dict[str, dict[str, str]] = {}  # as `units.UNITS` has them


LANGUAGES = {
    # Every scalar is text, so that `no` is a word.
    file.stem: Language(
        **yaml.load(file.read_bytes(), getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    )
    for file in sorted(Path(__file__).with_name("languages").glob("*.yaml"))
}
# Between words. It is too short for a blanked tag, and holds no line break.
GAP = r"[\ \xa0-]{1,2}"
_WORD = regex.compile(r"\p{L}+")


@cache
def words(key: str) -> tuple[str, ...]:
    """Every language's words under this key."""
    return tuple(
        dict.fromkeys(w for language in LANGUAGES.values() for w in getattr(language, key))
    )


def pattern_of(phrases: Iterable[str]) -> str:
    """A regular expression for any of these as whole words, the longest first."""

    def escaped(phrase: str) -> str:
        text = regex.escape(phrase, literal_spaces=False).replace(r"\*", r"\w*")
        return text.replace(r"\ ", r"[\ \xa0-]").replace("'", "['’]")

    return rf"(?<!\w){choice_of(phrases, escaped)}(?!(?<=\w)\w)"


def choice_of(phrases: Iterable[str], escaped: Callable[[str], str]) -> str:
    """A regular expression for any of these, the longest first.

    Grouping by first letter speeds it.
    """
    ordered = sorted(set(phrases), key=lambda phrase: (phrase[0].lower(), -len(phrase), phrase))
    groups = (
        f"{escaped(first)}(?:{'|'.join(escaped(phrase[1:]) for phrase in group)})"
        for first, group in groupby(ordered, itemgetter(0))
    )
    return f"(?:{'|'.join(groups)})"


def any_of(*keys: str) -> str:
    return pattern_of(word for key in keys for word in words(key))


def compiled(pattern: str) -> regex.Pattern[str]:
    return regex.compile(pattern, regex.VERBOSE | regex.IGNORECASE)


def finder(*keys: str) -> Callable[[str], list[tuple[int, int]]]:
    """A function that finds these keys' words in a text, whatever their letter case."""
    pattern = re.compile(any_of(*keys))  # several times as quick as one that ignores case
    return lambda text: [match.span() for match in pattern.finditer(lowered(text))]


def lowered(text: str) -> str:
    """The text in lower case, at the same length. `İ` is the only letter that would grow."""
    return text.replace("İ", "I").lower()


@lru_cache(maxsize=64)
def language_of(text: str) -> Language | None:
    """The language whose small words and letters outnumber all the others', if there is one."""
    text = text.lower()
    words = set(_WORD.findall(text))
    signs = Counter(
        {
            code: len(words.intersection(language.markers))
            + (not set(language.letters).isdisjoint(text))
            for code, language in LANGUAGES.items()
        }
    )
    code, most = signs.most_common(1)[0]
    return LANGUAGES[code] if 2 * most > signs.total() else None


def languages_of_terms(terms: Iterable[str], least_share: float) -> set[str]:
    """The languages in which at least this share of a schema's names and entries are written."""
    distinct = {term.lower() for term in terms}
    counts = {
        code: sum(
            term in language.words or not set(language.letters).isdisjoint(term)
            for term in distinct
        )
        for code, language in LANGUAGES.items()
    }
    least = max(least_share * len(distinct), 1)
    return {code for code, count in counts.items() if count >= least}
