"""The record of a run, and reading earlier ones."""

from collections import Counter
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Annotated, Any, Literal
from uuid import uuid4

from pydantic import AfterValidator, BaseModel, Field
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from avepipe.spark.catalog.tally import Tally
from avepipe.spark.columns import ISO_TIME
from avepipe.warehouse.older_formats import without_whole_rows

Status = Literal["running", "done", "stopped", "failed", "killed", "unfinished", "undone"]
Findings = Mapping[str, Any]  # what a step found, under the names of `Run`'s fields
PUBLISHED = ["done", "unfinished"]


def now() -> datetime:
    return datetime.now(UTC)


class CheckResult(BaseModel):
    name: str
    suite: str
    status: Literal["passed", "forced", "failed"]
    figure: float | None = None
    allowed: float | None = None
    detail: str
    examples: Annotated[list[dict[str, str]], AfterValidator(without_whole_rows)] = []


class Uncovered(BaseModel):
    category: str
    products: int
    nearest_known: str | None


class Run(Tally, frozen=True, extra="forbid"):
    """A row of `runs`."""

    run_id: str = Field(default_factory=lambda: f"{now():%Y%m%dT%H%M%SZ}-{uuid4().hex[:6]}")
    command: str
    status: Status = "running"
    started_at: datetime = Field(default_factory=now)
    finished_at: datetime | None = None
    catalog: str | None = None
    snapshot: bool = False
    as_of: datetime | None = None  # the feed's newest `updated_at`
    model_version: str | None = None
    ner_version: str | None = None
    values_written: dict[str, int] = {}
    removed: int = 0
    spared: int = 0  # missing from a snapshot, but the snapshot is older than what is stored
    cleared: int = 0  # products whose values went, since the new model lacks their category
    from_older_model: int = 0
    cleaning: str = "{}"  # see `settings.py`
    derived_again: bool = False
    filled: int = 0  # this and the next count only what the run derived
    to_review: dict[str, int] = {}
    corrections: int = 0
    error: str | None = None
    checks: list[CheckResult] = []
    audit_seconds: float = 0
    versions_before: dict[str, int] = {}  # a table that did not exist yet is left out
    format_version: int = 1  # of the tables, after this run
    feed_hash: str | None = None  # equal for feeds with the same rows, in any order
    values_kept: int = 0  # uncovered products that keep the values of their former category
    settings_changed: list[str] = []
    seller_values: dict[str, int] = {}  # added, changed and cleared
    published_values: dict[str, int] = {}  # gained, changed and lost
    has_variants: bool = False  # whether any feed so far has named a parent
    versions_after: dict[str, int] = {}
    inferred: int = 0  # of those filled
    unknown_categories: list[Uncovered] = []  # the largest in the warehouse
    step_seconds: dict[str, float] = {}
    shop_export: str | None = None  # see `exports/shops.py`
    verdicts: list[str] = []  # on samples and spot checks, in words

    def plus(self, findings: Findings) -> "Run":
        """The record with these findings. Counts add up, and anything else is replaced."""
        fields = dict(self)
        for name, new in findings.items():
            if isinstance(new, dict) and not name.startswith("versions"):
                new = Counter(fields[name]) + Counter(new)
            fields[name] = fields[name] + new if type(new) is int else new
        return Run(**fields)


def published(runs: DataFrame) -> DataFrame:
    return runs.where(F.col("status").isin(PUBLISHED))


def newest_runs(runs: DataFrame, count: int) -> list[Run]:
    as_json = F.to_json(F.struct("*"), {"timestampFormat": ISO_TIME})
    newest = runs.orderBy(F.desc("started_at")).limit(count).select(as_json)
    return [Run.model_validate_json(text) for (text,) in newest.collect()]


def last_published(runs: DataFrame) -> Run | None:
    """The run whose work the tables now show."""
    return next(iter(newest_runs(published(runs), 1)), None)
