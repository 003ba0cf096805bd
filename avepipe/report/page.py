"""The report's figures as one HTML file, with no script and nothing to fetch."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from avepipe.report.figures import Figures

LARGEST_FALLS = 10


class Fill(NamedTuple):
    """Shares of `products`. `before` is None where there were no products."""

    name: str
    products: int
    seller: float
    before: float | None
    now: float
    inferred: float


def templates() -> Environment:
    return Environment(
        loader=PackageLoader("avepipe.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def render_page(figures: Figures) -> str:
    jinja = templates()
    jinja.filters |= {
        "n": "{:,}".format,
        "percent": lambda share: "–" if share is None else f"{share:.0%}",
        "time": lambda text: f"{datetime.fromisoformat(text):%d %b %Y, %H:%M} UTC",
        "pieces": pieces,
    }
    return jinja.get_template("report.html").render(**figures, **_fill_views(figures))


def pieces(sample: dict[str, Any]) -> Iterator[tuple[str, str | None]]:
    """A title as stretches of text, each with its attribute if it is a value. The best ones win."""
    chosen: list[dict[str, Any]] = []
    for span in sorted(sample["spans"], key=lambda span: -span["score"]):
        if all(span["end"] <= other["start"] or other["end"] <= span["start"] for other in chosen):
            chosen.append(span)
    title = sample["title"]
    place = 0
    for span in sorted(chosen, key=lambda span: span["start"]):
        yield title[place : span["start"]], None
        yield title[span["start"] : span["end"]], span["attribute"]
        place = span["end"]
    yield title[place:], None


def _fill_views(figures: Figures) -> dict[str, Any]:
    categories = {category["category_key"]: category for category in figures["categories"]}
    # A run may publish between two of the report's queries.
    pairs = [
        categories[p["category_key"]] | p
        for p in figures["fill"]
        if p["category_key"] in categories
    ]
    by_category: dict[str, list[dict[str, Any]]] = {key: [] for key in categories}
    by_attribute: dict[str, list[dict[str, Any]]] = {}
    for pair in pairs:
        by_category[pair["category_key"]].append(pair)
        by_attribute.setdefault(pair["attribute_key"], []).append(pair)
    attributes = [_fill(group[0]["attribute"], group) for group in by_attribute.values()]
    changes = (_fill(f"{p['category']}: {p['attribute']}", [p]) for p in pairs if p["products"])
    falls = [fill for fill in changes if fill.before and fill.before - fill.now >= 0.05]
    falls.sort(key=lambda fill: (fill.now - (fill.before or 0)) * fill.products)
    return {
        "by_attribute": sorted(attributes, key=lambda fill: -fill.now * fill.products),
        "by_category": [
            (
                categories[key],
                sum(p["seller"] for p in group),
                sum(p["now"] for p in group),
                [_fill(p["attribute"], [p]) for p in group],
            )
            for key, group in by_category.items()
            if categories[key]["products"]
        ],
        "has_inferred": any(pair["inferred"] for pair in pairs),
        "falls": falls[:LARGEST_FALLS],
    }


def _fill(name: str, pairs: Iterable[dict[str, Any]]) -> Fill:
    sums = Counter[str]()
    for pair in pairs:
        sums.update({key: count for key, count in pair.items() if isinstance(count, int)})
    before = sums["before"] / sums["products_before"] if sums["products_before"] else None
    size = max(sums["products"], 1)
    return Fill(
        name,
        sums["products"],
        sums["seller"] / size,
        before,
        sums["now"] / size,
        sums["inferred"] / size,
    )
