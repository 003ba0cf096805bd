"""The one command that a shop needs."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import TYPE_CHECKING

from avepipe.cli import show
from avepipe.cli.flags import LAYOUT, start_spark, with_config
from avepipe.config import Config
from avepipe.errors import some_of

if TYPE_CHECKING:
    from avepipe.pipelines.fill import Filled

MOST_SHOWN = 25  # attributes


@with_config("catalog", "schema", "out", "target_precision", "snapshot", "force", *LAYOUT)
def fill(config: Config) -> None:
    """Fill a catalog's filters. Run it again for a new export, an edited schema, or answers."""
    from avepipe.pipelines import fill

    folder = fill.fill_folder(config)
    config = config.model_copy(update={"warehouse": str(folder / fill.WAREHOUSE)})
    filled = fill.fill(start_spark(config, "catalog", publishes=True), config)
    if filled.is_drafted:
        show.line(f"Drafted {folder / fill.SCHEMA}. Edit it to change what is filled.")
    if filled.answers:
        show.line(f"Took {filled.answers:,} new answers.")
    for run in filled.runs:
        if run.command == "enrich":
            show.tally(run, f"{config.warehouse}/rejects")
            if run.uncovered:
                show.line(f"To fill those too, add their categories to {folder / fill.SCHEMA}.")
        elif run.command == "backfill":
            show.line(f"Read {run.extracted:,} products again, for the new schema.")
        show.verdicts(run)
    if filled.skipped:
        show.line(f"Skipped answers: {some_of(filled.skipped, 10)}")
    _show_attributes(filled)
    if filled.update:
        show.update(filled.update, str(filled.result))
    show.heading(f"Next: {_next_step(filled, folder / fill.REVIEW, folder / fill.SCHEMA)}")


def _show_attributes(filled: "Filled") -> None:
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for pair in filled.figures["fill"]:
        counts = {"seller": pair["seller"], "filled": pair["now"] - pair["seller"]}
        totals[pair["attribute"]].update(counts, waiting=pair["waiting"])
    best = sorted(totals.items(), key=lambda pair: -pair[1]["filled"] - pair[1]["waiting"])
    rows = [
        [name, *(f"{counts[kind]:,}" for kind in ("seller", "filled", "waiting"))]
        for name, counts in best[:MOST_SHOWN]
        if counts["filled"] or counts["waiting"]
    ]
    if rows:
        show.line("")
        show.table(["attribute", "the shop's", "filled", "waiting"], rows)
    total = sum(totals.values(), Counter[str]())
    show.line(f"\n{total['filled']:,} values are filled, and {total['waiting']:,} wait for review.")


def _next_step(filled: "Filled", page: Path, schema: Path) -> str:
    again = f"save answers.csv into {page.parent}, and run this again"
    samples = [sample for sample in filled.samples if sample.stands_for > sample.needed[0]]
    if samples:
        answers = sum(max(s.needed[0] - sum(a is not None for _, a in s.draw), 1) for s in samples)
        values = sum(sample.stands_for for sample in samples)
        return f"open {page}, where {answers:,} right answers publish {values:,} values; {again}."
    waiting = sum(pair["waiting"] for pair in filled.figures["fill"])
    if filled.update and filled.update.values >= max(waiting, 1):
        return f"back up the shop, and import {filled.result}."
    if waiting:
        return f"open {page}, where {waiting:,} values wait; {again}."
    if not filled.update and any(p["now"] > p["seller"] for p in filled.figures["fill"]):
        return f"open {filled.result}."
    return f"to fill more, add attributes or synonyms to {schema}, and run this again."
