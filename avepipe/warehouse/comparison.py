"""What a new model would change in a sample, and how each model agrees with people and sellers."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Set
from typing import NamedTuple

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from avepipe.core.names import name_key
from avepipe.core.products import PERSON, SELLER
from avepipe.io.exports import join_cell
from avepipe.model.folder import TRAINED_ON_FILE, case_hash, load_trained_on
from avepipe.publishing.settings import PublishingSettings
from avepipe.text.keys import is_right
from avepipe.warehouse.changes import differences
from avepipe.warehouse.decisions import decide
from avepipe.warehouse.draft import Trial
from avepipe.warehouse.folder import stored_trained_on
from avepipe.warehouse.tables import CORRECTIONS, ENRICHED, PRODUCTS

KINDS = {"added": "gained", "removed": "lost", "changed": "changed"}


class Change(NamedTuple):
    attribute: str
    kind: str
    title: str
    old: str | None
    new: str | None


class Agreement(NamedTuple):
    """How often a model agrees with a source in the sample, had that source's values been gaps."""

    source: str
    model: str  # old or new
    cases: int
    filled: int
    right: int


def sample_changes(draft: Trial) -> list[Change]:
    old, new = (_sampled(draft, rows) for rows in (draft.read(ENRICHED), draft.preview(ENRICHED)))
    rows = differences(old, new).join(draft.plan.select("product_id", "title"), "product_id")
    changes = (
        Change(
            (r.new or r.old)[0].attribute,
            KINDS[r.change],
            r.title,
            *(join_cell(sorted(v.value for v in side)) for side in (r.old, r.new)),
        )
        for r in rows.orderBy(F.xxhash64("product_id")).collect()
    )
    return [change for change in changes if change.old != change.new]


def agreements(
    draft: Trial, old: PublishingSettings, new: PublishingSettings
) -> tuple[list[Agreement], bool]:
    """Judge both models on cases that neither was trained on.

    Also returns whether that is known.
    """
    versions = _sampled(draft, draft.read(PRODUCTS)).select("model_version").distinct().collect()
    files = [stored_trained_on(draft.root, version) for (version,) in versions if version]
    files += [model.folder / TRAINED_ON_FILE for model in draft.models.values()]
    known = [load_trained_on(file) for file in files if file and file.exists()]
    truth = dict(_unseen_truth(draft, set[int]().union(*known)))
    before = Trial(draft.root, draft.run_id, tables=draft.tables)
    results = []
    for model, tables, settings in (("old", before, old), ("new", draft, new)):
        bare = _sampled(draft, tables.preview(PRODUCTS)).withColumn(
            "attributes", F.map_filter("attributes", lambda name, values: F.lit(False))
        )
        rows = decide(tables, bare, settings, draft.read(CORRECTIONS).limit(0)).collect()
        by_cell = {(r.product_id, name_key(r.attribute)): r.published + r.normalized for r in rows}
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for key, (source, values) in truth.items():
            published = list(filter(None, by_cell.get(key, [])))
            right = any(is_right(value, values) for value in published)
            counts[source].update(cases=1, filled=int(bool(published)), right=int(right))
        results += [Agreement(source, model, **tally) for source, tally in counts.items()]
    return sorted(results, key=lambda agreement: agreement.source), len(known) == len(files)


def _unseen_truth(
    draft: Trial, seen: Set[int]
) -> Iterator[tuple[tuple[str, str], tuple[str, list[str]]]]:
    trusted = draft.read(ENRICHED).where(F.col("source").isin(SELLER, PERSON))
    # A variant's inherited value was trained on under its parent's title.
    parents = draft.read(PRODUCTS).select(
        F.col("product_id").alias("parent_id"), F.col("title").alias("above")
    )
    titles = draft.plan.join(parents, "parent_id", "left").select(
        "product_id", F.array_compact(F.array("title", "above")).alias("titles")
    )
    trusted = trusted.join(titles, "product_id")
    lists = (F.collect_list(name) for name in ("value", "normalized"))
    rows = trusted.groupBy("product_id", "attribute_key", "source", "titles").agg(*lists).collect()
    for product_id, name, source, known_titles, values, forms in rows:
        cases = (case_hash(title, name, value) for title in known_titles for value in values)
        if seen.isdisjoint(cases):
            yield (product_id, name), (source, values + forms)


def _sampled(draft: Trial, rows: DataFrame) -> DataFrame:
    return rows.join(draft.plan, "product_id", "left_semi")
