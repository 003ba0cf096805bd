"""What commands print. Listing text is never read as markup."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import TYPE_CHECKING

from rich.console import Console
from rich.table import Table

from avepipe.core.products import INFERRED, Value
from avepipe.errors import some_of
from avepipe.io.shops.formats import SHOPS
from avepipe.io.shops.updates import Outcome
from avepipe.pipelines.evaluate import Comparison
from avepipe.text.keys import plain
from avepipe.training.metrics import Evaluation, Score
from avepipe.training.train import Trained

if TYPE_CHECKING:
    from avepipe.pipelines.catalog_labels import Gathered
    from avepipe.spark.catalog.tally import Tally
    from avepipe.warehouse.records import Run

console = Console(markup=False, emoji=False, highlight=False)


def line(text: str) -> None:
    console.print(text, soft_wrap=True)


def heading(text: str) -> None:
    console.print(f"\n{text}", style="bold", soft_wrap=True)


def table(headers: Sequence[str], rows: Sequence[Sequence[str]], *, left: int = 1) -> None:
    grid = Table(box=None, show_header=any(headers))
    for place, header in enumerate(headers):
        grid.add_column(header, justify="left" if place < left else "right", overflow="fold")
    for row in rows:
        grid.add_row(*row)
    console.print(grid)


def values(title: str, product_values: Sequence[Value], published: Sequence[Value]) -> None:
    def cells(value: Value) -> list[str]:
        # Rounded down, so that a value under the target never seems to meet it.
        confidence = "-" if value.confidence is None else f"{value.confidence:.4f}"[:4]
        where = "" if value.field == "title" else f" ({value.field or INFERRED})"
        shown = [value.attribute, plain(value.value) + where, value.normalized or "-"]
        return [*shown, f"{value.score:.2f}", confidence, "yes" if value in published else "no"]

    heading(title)
    if rows := [
        cells(v) for v in sorted(product_values, key=lambda v: (v.field != "title", v.place))
    ]:
        table(
            ["attribute", "value", "normalized", "score", "confidence", "published"], rows, left=3
        )
    else:
        line(" no values")


def gathered(result: "Gathered", warehouse: str | None) -> None:
    if result.counts and (rejected := result.counts.rejected):
        line(f"Left out {rejected:,} rejected rows: {counted(result.counts.reject_reasons)}")
    if result.corrections is not None:
        line(f"Took {result.corrections:,} corrections from {warehouse}")
    elif warehouse:
        line(f"There is no warehouse at {warehouse}, so there are no corrections.")
    line(f"Learned from {len({row.product for row in result.labels}):,} products.")


def trained(result: Trained, out: str) -> None:
    if unfound := result.unfound.values:
        line(
            f"{len(unfound):,} of {result.unfound.out_of:,} labelled values were not found in "
            f"their text, such as {some_of(map(repr, unfound[:3]))}."
        )
    if asked := [plan.attribute for plan in result.plans if plan.by_network]:
        line(f"Its network finds {some_of(asked)}.")
    elif result.plans:
        line("It has no network, so it finds known values, amounts, and values under their names.")
    if result.held_out.products:
        line(f"{held_out(result.held_out)}.")
    if result.plans and result.lacking:
        line(
            f"Every value will go to review: measuring precision takes {result.lacking} more "
            "checked values."
        )
    if result.category_accuracy is not None and len(result.manifest.attributes) > 1:
        line(
            f"It infers the right category for {result.category_accuracy:.1%} of held-out products."
        )
    line(f"Wrote model {result.manifest.model_version} to {out}")


def plans(result: Trained, others: Sequence[str]) -> None:
    """Every attribute: how well it was learned, or why not. `others` it never came to."""
    rows = []
    notes = defaultdict(list)
    for plan in result.plans:
        notes[plan.is_learned, plan.note].append(plan.attribute)
        if plan.is_learned:
            score = result.held_out.listed.attributes.get(plan.attribute)
            f1 = f"{score.f1:.1f}" if score and score.support else "-"
            fills = "-" if plan.fills is None else f"{plan.fills:.0%}"
            rows.append(
                (
                    plan.attribute,
                    f"{plan.labelled:,}",
                    f"{plan.stated / plan.labelled:.0%}",
                    f1,
                    fills,
                )
            )
    if rows:
        table(["attribute", "values", "in the text", "held-out F1", "would fill"], rows)
    notes[False, "not in the schema, or no product has a value"] += others
    for (is_learned, note), names in sorted(notes.items(), reverse=True):
        if note and names:
            line(f"{'Learned, but' if is_learned else 'Not learned'}: {note}.")
            line(f"  {', '.join(names)}")


def held_out(scores: Evaluation) -> str:
    strict = f" and {scores.strict.micro.f1:.1f} strict" if scores.strict else ""
    return (
        f"On {scores.products:,} held-out products: {scores.listed.micro.f1:.1f} listed{strict} F1"
    )


def evaluation(scores: Evaluation) -> None:
    def cells(score: Score | None) -> list[str]:
        return (
            [f"{n:.2f}" for n in (score.precision, score.recall, score.f1)] if score else [""] * 3
        )

    listed = scores.listed
    strict = scores.strict
    widest = strict or listed
    rows = [(name, listed.attributes.get(name), score) for name, score in widest.attributes.items()]
    rows += [("macro", listed.macro, widest.macro), ("micro", listed.micro, widest.micro)]
    table(
        [
            "attribute",
            "labels",
            "listed P",
            "R",
            "F1",
            *(["strict P", "R", "F1"] if strict else []),
        ],
        [
            [name, str(other.support), *cells(score), *(cells(other) if strict else [])]
            for name, score, other in rows
        ],
    )
    if scores.token_f1:
        by_category = [*scores.token_f1.items(), ("mean", fmean(scores.token_f1.values()))]
        line("")
        table(["category", "token F1"], [(name, f"{f1:.2f}") for name, f1 in by_category])
    line(
        f"{scores.products:,} products, with {scores.values_per_product:.2f} attributes found each"
    )


def comparison(names: Sequence[str], result: Comparison) -> None:
    for name, scores in zip(names, result.models, strict=False):
        heading(name)
        evaluation(scores)
    heading(f"{names[1]} against {names[0]}")
    for kind, (gap, low, high) in result.differences.items():
        verdict = "better" if low > 0 else "worse" if high < 0 else "a tie"
        line(f"{kind} F1: {gap:+.1f}, with a 95% interval of {low:+.1f} to {high:+.1f}: {verdict}")


def tally(counts: "Tally", rejects: str, done: str = "extracted") -> None:
    details = {
        "uncovered": f"categories unknown to the model: {counted(counts.uncovered_categories)}",
        "rejected": f"{counted(counts.reject_reasons)}; see {rejects}",
        "unchanged": "the text is as stored",
        "variant_rows": "they add a variant, an image or a translation to a product",
        "duplicate": "more rows of the same products",
        "outdated": "older than what is stored",
    }
    shop = f", as a {SHOPS[counts.shop_format].name} export" if counts.shop_format else ""
    line(f"{counts.rows:>11,} rows read{shop}")
    words = {"extracted": done, "variant_rows": "variant rows"}
    for outcome, count in counts.outcomes.items():
        if count or outcome == "extracted":
            detail = f": {details[outcome]}" if count and outcome in details else ""
            line(f"{count:>11,} {words.get(outcome, outcome)}{detail}")


def run(record: "Run", warehouse: str) -> None:
    tally(record, f"{warehouse}/rejects")
    if record.removed:
        line(f"Removed {record.removed:,} products that the snapshot lacks.")
    if record.spared:
        line(f"Kept {record.spared:,} products that the snapshot lacks: newer data is stored.")
    if record.cleared:
        line(f"Cleared the values of {record.cleared:,} products of uncovered categories.")
    if record.values_kept:
        line(f"{record.values_kept:,} uncovered products keep the values of their former category.")
    for name, count in record.values_written.items():
        line(f"Wrote {count:,} values to {warehouse}/{name}")
    if record.derived_again:
        changed = some_of(record.settings_changed)
        line(f"Every stored product was derived again, since settings changed: {changed}.")
    verdicts(record)
    changes(record)
    if record.filled or record.to_review or record.extracted:
        guesses = f", {record.inferred:,} of them by inference" if record.inferred else ""
        line(f"Filled {record.filled:,} gaps in {warehouse}/enriched_catalog{guesses}")
    if record.to_review:
        line(f"For `export --review`: {counted(record.to_review)}")
    if record.from_older_model:
        line(f"{record.from_older_model:,} products have an older model's values: run backfill.")
    for check in record.checks:
        if check.status == "forced":
            line(f"Forced past {check.name}: {check.detail}")
    line(f"Run {record.run_id} is {record.status}.")


def changes(record: "Run") -> None:
    for kind, counts, words in (
        ("Sellers' values", record.seller_values, ("added", "changed", "cleared")),
        ("Published values", record.published_values, ("gained", "changed", "lost")),
    ):
        if record.command == "enrich" or counts:
            line(f"{kind}: " + ", ".join(f"{counts.get(word, 0):,} {word}" for word in words))


def verdicts(record: "Run") -> None:
    for verdict in record.verdicts:
        line(verdict)


def update(outcome: Outcome, out: str) -> None:
    line(f"Wrote {outcome.products:,} products to {out}, with {outcome.values:,} values")
    for reason, count in (+outcome.left_out).most_common():
        line(f"Left out {count:,}: {reason}")
    if by_hand := outcome.by_hand:
        line("An update never replaces the shop's own value. Make these corrections by hand:")
        line(f"  {some_of(by_hand, 50)}")
    if withdrawn := outcome.withdrawn:
        line(f"The shop has {len(withdrawn):,} written values that are no longer published:")
        line(f"  {some_of(withdrawn, 50)}")
    if outcome.products:
        for caution in outcome.cautions:
            line(caution)
    if outcome.to_create:
        line("Create in the shop first:")
    for field, options in sorted(outcome.to_create.items()):
        line(f"  {field}" + (f": {some_of(sorted(options), 200)}" if options else ""))


def counted(counts: Mapping[str, int]) -> str:
    return some_of((f"{name} ({count:,})" for name, count in counts.items()), limit=10)
