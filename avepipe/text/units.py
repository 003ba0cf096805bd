"""The units that shops write, by dimension. Nothing else in a listing is read as a unit.

Pint does only the arithmetic: its parser takes any prefix on any unit, so `pcs` would be parsecs.
"""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from typing import Any

from avepipe.text.keys import unaccented
from avepipe.text.language import LANGUAGES, choice_of

# Dimension, Pint's name, spellings. `_` stands for a space, a dot, a hyphen or nothing.
# The languages' tables add their own.
UNITS = {
    "length": {
        "nm": "nm nanometer(s) nanometre(s)",
        "micrometer": "μm um micron(s) micrometer(s) micrometre(s)",
        "mm": "mm millimeter(s) millimetre(s) 毫米",
        "cm": "cm(s) centimeter(s) centimetre(s) 厘米",
        "dm": "dm decimeter(s) decimetre(s)",
        "m": "m mt(s) mtr(s) meter(s) metre(s) 米",
        "km": "km(s) kilometer(s) kilometre(s)",
        "thou": "mil(s) thou",
        "inch": "in ins inch inches \" '' 英寸",
        "foot": "ft foot feet '",
        "yard": "yd(s) yard(s)",
        "mile": "mi mile(s)",
    },
    "mass": {
        "microgram": "μg ug mcg microgram(s)",
        "mg": "mg(s) milligram(s) milligramme(s)",
        "g": "g gr(s) gm(s) grm(s) gram(s) gramme(s) 克",
        "kg": "kg(s) kilo(s) kilogram(s) kilogramme(s) 千克 公斤",
        "tonne": "tonne(s) metric_ton(s)",
        "carat": "ct(s) carat(s)",
        "grain": "grain(s)",
        "ounce": "oz(s) ounce(s) onz",
        "troy_ounce": "ozt troy_oz troy_ounce(s)",
        "pound": "lb(s) pound(s)",
    },
    "volume": {
        "microliter": "μl microliter(s) microlitre(s)",
        "ml": "ml(s) milliliter(s) millilitre(s) cc ccm cm3 cubic_centimeter(s) 毫升",
        "cl": "cl centiliter(s) centilitre(s)",
        "dl": "dl deciliter(s) decilitre(s)",
        "l": "l lt(s) ltr(s) liter(s) litre(s) 升",
        "m**3": "m3 cbm cu_m cubic_meter(s) cubic_metre(s)",
        "teaspoon": "tsp teaspoon(s)",
        "tablespoon": "tbsp tablespoon(s)",
        "floz": "fl_oz(s) fl_ounce(s) fluid_oz fluid_ounce(s) oz_fl fz",
        "cup": "cup(s)",
        "pint": "pt(s) pint(s)",
        "quart": "qt(s) quart(s)",
        "gallon": "gal(s) gallon(s)",
        "inch**3": "in3 cu_in cubic_inch cubic_inches",
        "foot**3": "ft3 cu_ft cu_feet cubic_ft cubic_foot cubic_feet",
    },
    "area": {
        "mm**2": "mm2 sq_mm",
        "cm**2": "cm2 sq_cm square_centimeter(s) square_centimetre(s)",
        "m**2": "m2 sq_m sq_meter(s) square_meter(s) square_metre(s)",
        "inch**2": "in2 sq_in sq_inch sq_inches square_inch square_inches",
        "foot**2": "ft2 sq_ft sq_feet square_ft square_foot square_feet",
        "yard**2": "yd2 sq_yd square_yard(s)",
        "acre": "acre(s)",
    },
    "time": {
        "ms": "ms millisecond(s)",
        "s": "s sec(s) second(s)",
        "minute": "min(s) minute(s)",
        "hour": "h hr(s) hour(s)",
        "day": "day(s)",
        "week": "wk(s) week(s)",
        "month": "mo(s) mth(s) month(s)",
        "year": "yr(s) year(s)",
    },
    "data": {
        "bit": "bit(s)", "byte": "byte(s)", "kB": "kb kilobyte(s)", "MB": "mb megabyte(s)",
        "GB": "gb gig(s) gigabyte(s)", "TB": "tb terabyte(s)",
        "KiB": "kib", "MiB": "mib", "GiB": "gib", "TiB": "tib",
    },
    "data rate": {
        "kbit/s": "kbps Kbps KBPS kb/s Kb/s kbit/s",
        "Mbit/s": "mbps Mbps MBPS Mb/s mbit/s mbit",
        "Gbit/s": "gbps Gbps GBPS Gb/s gbit/s gbit",
        "kB/s": "kB/s KB/s", "MB/s": "MBps MB/s MB/S", "GB/s": "GBps GB/s GB/S",
    },
    "power": {
        "mW": "mW mw milliwatt(s)", "W": "w watt(s)", "kW": "kw kilowatt(s)",
        "hp": "hp horsepower", "BTU/hour": "btu/h btu/hr btuh",
    },
    "energy": {
        "J": "j joule(s)", "kJ": "kj kilojoule(s)", "kcal": "kcal cal(s) calorie(s) kilocalorie(s)",
        "Wh": "wh whr watt_hour(s)", "kWh": "kwh kilowatt_hour(s)", "BTU": "btu(s)",
    },
    "torque": {
        "N*m": "Nm NM nm n·m newton_meter(s) newton_metre(s)",
        "foot*force_pound": "ft_lb(s) ft_lbf lb_ft foot_pound(s)",
        "inch*force_pound": "in_lb(s) lb_in inch_pound(s)",
    },
    "force": {"N": "n newton(s)", "kN": "kn", "force_pound": "lbf", "force_kilogram": "kgf"},
    "pressure": {
        "Pa": "pa pascal(s)", "hPa": "hpa", "kPa": "kpa", "MPa": "mpa", "mbar": "mbar",
        "bar": "bar", "psi": "psi", "atm": "atm", "mmHg": "mmhg",
    },
    "voltage": {"mV": "mv millivolt(s)", "V": "v vac vdc volt(s)", "kV": "kv kilovolt(s)"},
    "current": {"mA": "ma milliamp(s)", "A": "a amp(s) ampere(s)"},
    "charge": {"mAh": "mah milliamp_hour(s)", "Ah": "ah amp_hour(s)"},
    "resistance": {"ohm": "ω ohm(s)", "kiloohm": "kω k_ohm(s)"},
    "capacitance": {"pF": "pf", "nF": "nf", "microfarad": "μf uf mfd"},
    "frequency": {"Hz": "hz hertz", "kHz": "khz", "MHz": "mhz megahertz", "GHz": "ghz gigahertz"},
    "rotation": {"rpm": "rpm"},
    "speed": {"m/s": "m/s", "km/hour": "km/h kmh kph", "mph": "mph"},
    "flow": {
        "l/minute": "l/min lpm", "l/hour": "l/h lph", "m**3/hour": "m3/h", "foot**3/minute": "cfm",
        "gallon/minute": "gpm", "gallon/hour": "gph",
    },
    "grammage": {"g/m**2": "gsm g/m2 g/qm", "ounce/yard**2": "oz/yd2"},
    "temperature": {
        "degC": "c °_c deg_c degree(s)_c celsius degree(s)_celsius",
        "degF": "f °_f deg_f degree(s)_f fahrenheit degree(s)_fahrenheit",
        "K": "k °_k kelvin",
    },
    "angle": {"degree": "° deg degree(s)"},
    "luminous flux": {"lumen": "lm lumen(s)"},
    "illuminance": {"lux": "lx lux"},
    "share": {"percent": "% percent pct"},
    "count": {"count": "count ct(s) pc(s) piece(s) pk pack"},
}  # fmt: skip
for _language in LANGUAGES.values():
    for _dimension, _units in _language.units.items():
        for _unit, _listed in _units.items():
            UNITS[_dimension][_unit] += f" {_listed} {unaccented(_listed)}"
# Letter case tells newton metres from nanometres, and bits from bytes. Elsewhere it tells nothing.
_CASE_MATTERS = re.compile(r"nm|mw|[kmg]b[p/]s", re.IGNORECASE)


def spellings(dimensions: Iterable[str]) -> list[str]:
    return [s for name in dimensions for listed in UNITS[name].values() for s in expanded(listed)]


def unit_pattern(spelled: Iterable[str]) -> str:
    """A regular expression for any of these as a whole word, the longest first."""
    choice = choice_of(spelled, lambda text: re.escape(text).replace("_", r"[\s.-]*"))
    return rf"{choice}(?![^\W\d_](?<=\w\w))"


def meanings(spelling: str) -> dict[str, str]:
    """The unit that a spelling names in each dimension: `ct` is a carat, or a count."""
    return _by_spelling().get(_key(spelling), {})


@cache
def dimension_of(unit: str) -> str | None:
    """A Pint unit's dimension.

    It is finer than Pint's, where bytes and percent are both numbers.
    """
    root = registry().get_root_units
    listed = [(known, name) for name, units in UNITS.items() for known in units]
    alike = [(known, name) for known, name in listed if root(known)[1] == root(unit)[1]]
    same = [name for known, name in alike if registry().Unit(known) == registry().Unit(unit)]
    return same[0] if same else alike[0][1] if alike else None


def pint_name(unit: str) -> str:
    """Pint's name for a rule's unit. Where shops mean another, as by `gr` or `pcs`, theirs wins."""
    return next(iter(meanings(unit).values()), unit)


def convert(number: float, unit: str, to: str) -> float:
    return float(registry().Quantity(number, unit).to(to).magnitude)


@cache
def registry() -> Any:
    from pint import UnitRegistry

    return UnitRegistry()


@cache
def _by_spelling() -> dict[str, dict[str, str]]:
    by_spelling: dict[str, dict[str, str]] = {}
    for dimension, units in UNITS.items():
        for unit, listed in units.items():
            for spelling in expanded(listed):
                by_spelling.setdefault(_key(spelling), {})[dimension] = unit
    return by_spelling


def expanded(listed: str) -> list[str]:
    return [
        re.sub(r"\((\w)\)", end, spelling) for spelling in listed.split() for end in ("", r"\1")
    ]


def _key(spelling: str) -> str:
    joined = re.sub(r"[\s._-]", "", unicodedata.normalize("NFKC", spelling))
    return joined if _CASE_MATTERS.fullmatch(joined) else joined.lower()
