"""What `backfill --dry-run` prints."""

from collections import Counter
from typing import TYPE_CHECKING

from avepipe.cli import show

if TYPE_CHECKING:
    from avepipe.pipelines.backfill import DryRun

KINDS = ("gained", "lost", "changed")


def show_dry_run(result: "DryRun") -> None:
    show.tally(run := result.run, "", done="to extract")
    if run.cleared:
        show.line(f"Would clear the values of {run.cleared:,} products of uncovered categories.")
    if result.sampled:
        _changes(result)
        _agreements(result)
        failed = [check for check in run.checks if check.status == "failed"]
        show.heading(f"On this sample, the gate would {'stop' if failed else 'pass'} the run.")
        for check in failed:
            show.line(f"{check.name}: {check.detail}. To go on anyway, add --force {check.name}")
    show.line("Nothing was written.")


def _changes(result: "DryRun") -> None:
    show.heading(
        f"{len(result.changes):,} values would change in a sample of {result.sampled:,} products."
    )
    counts = Counter((change.attribute, change.kind) for change in result.changes)
    names = [
        name for name, _ in Counter(change.attribute for change in result.changes).most_common()
    ]
    examples = {(change.attribute, change.kind): change for change in result.changes}
    if names:
        show.table(
            ["attribute", *KINDS], [[n, *(f"{counts[n, k]:,}" for k in KINDS)] for n in names]
        )
    for example in (examples[name, kind] for name in names for kind in KINDS if counts[name, kind]):
        show.line(
            f"{example.attribute} {example.kind}: {example.old or '-'} -> {example.new or '-'} "
            f"in {example.title!r}"
        )


def _agreements(result: "DryRun") -> None:
    if not result.agreements:
        return show.heading("No correction or seller's value in the sample is new to both models.")
    show.heading("Agreement with corrections and sellers' values that neither model was trained on")
    rows = [
        [
            a.source,
            a.model,
            f"{a.cases:,}",
            f"{a.filled:,}",
            f"{a.right / a.filled:.1%}" if a.filled else "-",
        ]
        for a in result.agreements
    ]
    show.table(["source", "model", "values", "would fill", "agree"], rows, left=2)
    if not result.is_unseen:
        show.line("One model does not record what it was trained on, so its figures may be high.")
    return None
