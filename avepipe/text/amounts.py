"""Quantities and counts, as sellers write them. What could be read in two ways gives None."""

import math
import re
import unicodedata
from decimal import ROUND_HALF_UP, Decimal
from functools import cache
from typing import NamedTuple, Protocol

from avepipe.text import units
from avepipe.text.language import LANGUAGES, any_of

# A larger unit, and the smaller one that may add to it: `1 lb 4 oz`.
COMPOUNDS = {("foot", "inch"), ("pound", "ounce"), ("hour", "minute"), ("kg", "g"), ("m", "cm")}
MAX_LENGTH = 200
_ROUNDING = 0.03  # by which `50 ml` and `1.7 fl oz` may differ
_TANGIBLE = ("length", "mass", "volume", "area", "power")  # come in fractions, and never below 0
_SIGNS = str.maketrans(
    dict.fromkeys("‐‑–−", "-") | dict.fromkeys("’′", "'") | dict.fromkeys("”“″", '"') | {"º": "°"}
)
_AMOUNT = re.compile(
    r"""
    (?: (?:(?P<whole>\d+)[ -]+)? (?P<over>\d+)/(?P<under>\d+)
      | (?P<spaced>[1-9]\d{0,2}(?:[ ']\d{3})+(?:[.,]\d+)?)(?!\d)
      | (?P<decimal>(?:^-)?[\d.,]*\d) )
    [ -]* (?P<unit>(?:(?<=[mtnd])[23](?![\d.,])|(?!(?<=\s)[.,]\d)\D)*)
    """,
    re.VERBOSE | re.IGNORECASE,
)
# `2,000 kg` may be two, but nobody gives millimetres to three decimals that are all zero.
_WHOLE_THOUSANDS = re.compile(r"[1-9]\d{0,2},000 ?m(?:m|l|g|ah)\b", re.IGNORECASE)
# Words around an amount that leave it as it is.
_BEFORE = re.compile(r"^(?:[ø⌀(]|net\b\.?(?: w(?:eigh)?t\b)?\.?:?) ?", re.IGNORECASE)
_AFTER = re.compile(
    r"""(?:(?<=["'%℮])|[ -]+|(?=℮))
    (?: [℮ewhld] | vol | abv | net | each | wide | high | tall | long | deep | thick | dia(?:meter)?
      | bag | bottle | box | can | canister | carton | jar | jug | pouch | tin | tub | tube
    )\.?$""",
    re.VERBOSE | re.IGNORECASE,
)

_COUNTS = {word: n for language in LANGUAGES.values() for word, n in language.counts.items()}
_NUMERAL = re.compile(
    rf"""(?:(?<![a-z])[.,])?\d(?:[\d.,]*\d)?(?:k\b(?!-))?
    | \b(?:{"|".join(map(re.escape, _COUNTS))}|half|hundred|thousand|million
    | (?:twen|thir|four?|for|fif|six|seven|eigh|nine)(?:ty|teen))\b""",
    re.VERBOSE,
)
_MEASURES = {*units.spellings(units.UNITS), "iu", "mp", "ply", "ga", "gauge", "awg", "db", "ton"}
_MEASURE = re.compile(
    rf"[ -]*(?!k-?\s?cup){units.unit_pattern(_MEASURES - {*units.spellings(['count'])})}"
)
_TIMES = re.compile(r"\d ?[-x×*/] ?\d")  # `10 x 12 cm` counts nothing
_BOUND = re.compile(rf"[<>~≤≥+$€£#]|{any_of('bounds')}|(?<![a-z] )\bsize\b")  # or it counts nothing


class UnitRule(Protocol):
    """How an attribute's amounts are read and written."""

    @property
    def unit(self) -> str | None: ...
    @property
    def bare_unit(self) -> str | None: ...
    @property
    def decimals(self) -> int | None: ...
    @property
    def decimal_mark(self) -> str | None: ...


class Amount(NamedTuple):
    number: float
    unit: str


def read_quantity(text: str, rule: UnitRule) -> str | None:
    """The number of `rule.unit` that the text states."""
    assert rule.unit
    if len(text) > MAX_LENGTH or not (amounts := _amounts(_plain(text), rule)):
        return None
    sizes = [units.convert(*amount, rule.unit) for amount in amounts]
    if tuple(amount.unit for amount in amounts) in COMPOUNDS and _is_remainder(*amounts):
        return _written(sum(sizes), rule.decimals)
    is_restated = len({amount.unit for amount in amounts}) == len(amounts) and all(
        math.isclose(size, sizes[0], rel_tol=_ROUNDING) for size in sizes
    )
    exact = [size for size, amount in zip(sizes, amounts, strict=True) if size == amount.number]
    return _written((exact or sizes)[0], rule.decimals) if is_restated else None


@cache
def amount_pattern(dimension: str) -> re.Pattern[str]:
    """Finds a number with a unit of this dimension."""
    # `2 in 1` is no length, and `24 ct` seldom a weight.
    misleading = {"in", "ct", "cts"} if dimension == "mass" else {"in"}
    unit = units.unit_pattern(set(units.spellings([dimension])) - misleading)
    packed = rf"|{any_of('packs_of')} \d+\b" if dimension == "count" else ""
    number = r"(?<![\w.,/])(?!(?-i:[2-5]G\b))\d+(?:[.,/]\d+)*"  # `5G` is a network, `3M™` a maker
    return re.compile(rf"{number}[ -]?{unit}(?![™®]){packed}", re.IGNORECASE)


def written_unit(text: str) -> str | None:
    """The unit after the text's first number, as a rule would name it."""
    match = _AMOUNT.match(_BEFORE.sub("", _plain(text)))
    return next(iter(units.meanings(match["unit"]).values()), None) if match else None


def read_count(text: str) -> str | None:
    """The one whole number in the text: `Pack of 12`, `2,800/Box`, `twin pack`."""
    text = _plain(text).lower()
    numerals = list(_NUMERAL.finditer(text))
    if not _TIMES.search(text):  # a measure after the count is each piece's: `20 sachets de 1,5 g`
        numerals[1:] = [later for later in numerals[1:] if not _MEASURE.match(text, later.end())]
    if len(numerals) != 1 or _MEASURE.match(text, numerals[0].end()) or _BOUND.search(text):
        return None
    numeral = numerals[0][0]
    if re.fullmatch(r"\d{1,15}|[1-9]\d{0,2}([.,]\d{3})+", numeral):
        return str(int(re.sub(r"\D", "", numeral)))
    return str(_COUNTS[numeral]) if numeral in _COUNTS else None


def _plain(text: str) -> str:
    """Write `8½″` as `8 1/2"`. A raised digit after a number must not join it."""
    spaced = re.sub(r"[¼-¾⅐-⅞]|(?<=\d)[²³¹⁰⁴-⁹]", r" \g<0>", text.translate(_SIGNS))
    return unicodedata.normalize("NFKC", spaced).replace("\N{FRACTION SLASH}", "/").strip()


def _amounts(text: str, rule: UnitRule) -> list[Amount] | None:
    """The text's amounts.

    None unless all are in the rule's dimension, and there is nothing else.
    """
    assert rule.unit
    text = _BEFORE.sub("", text)
    matches = list(_AMOUNT.finditer(text))
    dimension = units.dimension_of(rule.unit)
    if "".join(match[0] for match in matches) != text:
        return None
    amounts = []
    for match in matches:
        spelling = match["unit"].strip(" ,/()=")
        mark = "." if _WHOLE_THOUSANDS.match(match[0]) else None
        number = _number(match, rule.decimal_mark or mark, dimension in _TANGIBLE)
        unit = _unit(spelling, rule.unit) if spelling or len(matches) > 1 else rule.bare_unit
        if number is None or unit is None or abs(number) > 1e15:
            return None
        amounts.append(Amount(number, unit))
    return amounts


def _number(match: re.Match[str], mark: str | None, is_tangible: bool) -> float | None:
    if match["over"]:  # `40/80 GB` is two sizes, and `6/12 oz` six of twelve ounces
        over = int(match["over"])
        under = int(match["under"])
        is_fraction = under in (2, 3, 4, 8, 16, 32, 64) and math.gcd(over, under) == 1
        is_fraction &= over < under and is_tangible
        return int(match["whole"] or 0) + over / under if is_fraction else None
    if spaced := match["spaced"]:  # `6 330 ml` may be six cans
        is_one = mark == "," or re.match(r"1 |\d+'|\d+ 0", spaced)
        return float(re.sub("[ ']", "", spaced).replace(",", ".")) if is_one else None
    is_dash = is_tangible and match["decimal"].startswith("-")
    return None if is_dash else _decimal(match["decimal"], mark)


def _decimal(text: str, mark: str | None) -> float | None:
    """`1,500` is read only if the decimal mark is known."""
    readings = {}
    for point, group in (".,", ",."):
        if re.fullmatch(rf"-?(\d*|[1-9]\d{{0,2}}(\{group}\d{{3}})+)(\{point}\d+)?", text):
            readings[point] = float(text.replace(group, "").replace(point, "."))
    if len(set(readings.values())) > 1:
        return readings[mark] if mark else None
    return next(iter(readings.values()), None)


def _unit(spelling: str, like: str) -> str | None:
    if meant := units.meanings(spelling) or units.meanings(_AFTER.sub("", spelling).strip(")")):
        unit = meant.get(units.dimension_of(like) or "")
        return None if "count" in meant and unit != like else unit  # `12 ct` is seldom a weight
    # The table cannot hold every trade's units, but a rule's own is always read.
    names = (like.lower(), str(units.registry().Unit(like)))
    return like if spelling.lower().removesuffix("s") in names or spelling == like else None


def _is_remainder(large: Amount, small: Amount) -> bool:
    return units.convert(*small, large.unit) < 1 - _ROUNDING and large.number % 1 == 0


def _written(number: float, decimals: int | None) -> str:
    if decimals is None:
        return f"{Decimal(f'{number:.6g}'):f}"
    step = Decimal(10) ** -decimals
    rounded = (Decimal(f"{number:.12g}") / step).to_integral_value(ROUND_HALF_UP) * step
    return f"{rounded:.{decimals}f}"
