"""Quantities and counts, as sellers write them. What could be read in two ways gives None."""

import re
import unicodedata
from decimal import ROUND_HALF_UP, Decimal
from functools import cache
from typing import Any

from avepipe.config import Quantity
from avepipe.errors import InputError

_QUANTITY = re.compile(
    r"""
    (?: (?:(?P<whole>\d+)[ -]+)? (?P<over>\d+)/(?P<under>[1-9]\d*) | (?P<decimal>-?[\d.,]*\d) )
    [ -]* (?P<unit>\D*)
    """,
    re.VERBOSE,
)
# Where a shop's spelling means something else to a physicist, or nothing.
_SHOP_UNITS = {
    '"': "inch", "''": "inch", "”": "inch", "″": "inch", "'": "foot", "’": "foot", "′": "foot",
    "fl oz": "floz", "fluid ounce": "floz", "fluid ounces": "floz", "gr": "gram", "gm": "gram",
    "ltr": "liter", "sq ft": "square_foot", "cu ft": "cubic_foot", "°c": "degC", "°f": "degF",
    "kb": "kB", "mb": "MB", "gb": "GB", "tb": "TB", "w": "W", "kw": "kW", "v": "V", "a": "A",
    "mah": "mAh", "wh": "Wh", "hz": "Hz", "mhz": "MHz", "ghz": "GHz", "%": "percent",
    "ct": "count", "pc": "count", "pk": "count",
}  # fmt: skip
_SPELLED = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_COUNTS = {word: number for number, word in enumerate([*_SPELLED, "eleven", "twelve"], start=1)}
_COUNTS |= {"single": 1, "dual": 2, "twin": 2, "triple": 3, "trio": 3, "quad": 4, "dozen": 12}
_NUMERAL = re.compile(
    rf"""[\d.,]*\d(?:k\b)? | \b(?:{"|".join(_COUNTS)}|half|hundred|thousand|million
    | (?:twen|thir|four?|for|fif|six|seven|eigh|nine)(?:ty|teen))\b""",
    re.VERBOSE,
)
_NO_COUNT = re.compile(  # a measure, or a bound
    r"""\d[ -]*(?:[+%"”']|(?:fl|oz|ounce|lb|pound|[mk]?g|gram|m?l|liter|litre
        |[cm]?m|inch|inches|ft|[mgt]b)s?\b)
    | [<>~] | \b(?:up\ to|over|under|about|approx|at\ least)\b""",
    re.VERBOSE,
)


def read_quantity(text: str, rule: Quantity) -> str | None:
    """The number of `rule.unit` that the text states."""
    match = _QUANTITY.fullmatch(_plain_fractions(text).strip())
    if not match:
        return None
    if not match["over"]:
        number = _decimal(match["decimal"], rule.decimal_mark)
    elif int(match["over"]) < int(match["under"]):
        number = int(match["whole"] or 0) + int(match["over"]) / int(match["under"])
    else:  # 40/80 GB is two sizes
        return None
    unit = _unit(match["unit"], rule.unit) if match["unit"] else rule.bare_unit
    if number is None or unit is None or abs(number) > 1e15:
        return None
    amount = _units().Quantity(number, unit).to(rule.unit).magnitude
    if rule.decimals is None:
        return f"{Decimal(f'{amount:.6g}'):f}"
    step = Decimal(10) ** -rule.decimals
    rounded = (Decimal(f"{amount:.12g}") / step).to_integral_value(ROUND_HALF_UP) * step
    return f"{rounded:.{rule.decimals}f}"


def read_count(text: str) -> str | None:
    """The one whole number in the text: `Pack of 12`, `2,800/Box`, `twin pack`."""
    numerals = _NUMERAL.findall(_plain_fractions(text).lower())
    if len(numerals) != 1 or _NO_COUNT.search(text.lower()):
        return None
    if re.fullmatch(r"\d{1,15}|[1-9]\d{0,2}([.,]\d{3})+", numerals[0]):
        return str(int(re.sub(r"\D", "", numerals[0])))
    return str(_COUNTS[numerals[0]]) if numerals[0] in _COUNTS else None


def check_units(attribute: str, rule: Quantity) -> None:
    try:
        _units().Quantity(1.0, rule.bare_unit or rule.unit).to(rule.unit)
    except Exception as error:  # Pint's parser raises whatever Python's does
        raise InputError(
            f"Bad unit under normalize.{attribute}: {error}. Use Pint's names, such as cm, g or ml."
        ) from None


def _plain_fractions(text: str) -> str:
    """`8½` as `8 1/2`."""
    spelled = re.sub("[¼-¾⅐-⅞]", lambda sign: " " + unicodedata.normalize("NFKD", sign[0]), text)
    return spelled.replace("\N{FRACTION SLASH}", "/")


def _decimal(text: str, mark: str | None) -> float | None:
    """`1,500` is read only if the decimal mark is known."""
    readings = {}
    for point, group in (".,", ",."):
        if re.fullmatch(rf"-?(\d*|[1-9]\d{{0,2}}(\{group}\d{{3}})+)(\{point}\d+)?", text):
            readings[point] = float(text.replace(group, "").replace(point, "."))
    if len(set(readings.values())) > 1:
        return readings[mark] if mark else None
    return next(iter(readings.values()), None)


def _unit(text: str, like: str) -> Any:
    """Lower case first: in a listing, ML is no megalitre."""
    name = " ".join(text.replace(".", " ").split())
    for spelling in [shop] if (shop := _SHOP_UNITS.get(name.lower())) else [name.lower(), name]:
        if (
            re.fullmatch(r"[^\W\d]{1,30}", spelling)
            and _units().parse_unit_name(spelling)
            and spelling in _units()
            and _units().Unit(spelling).is_compatible_with(like)
        ):
            return spelling
    return None


@cache
def _units() -> Any:
    from pint import UnitRegistry

    return UnitRegistry()
