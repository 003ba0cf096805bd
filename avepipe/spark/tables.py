"""The warehouse's tables, in the order in which a run publishes them."""

import re
from datetime import UTC, datetime
from typing import Literal, NamedTuple
from uuid import uuid4

from pydantic import BaseModel, Field, field_validator
from pyspark.sql import Column
from pyspark.sql import functions as F

from avepipe.config import Cleaning
from avepipe.spark.tally import Tally


class Table(NamedTuple):
    name: str
    key: str  # a change replaces all the rows that share it
    schema: str

    @property
    def columns(self) -> list[str]:
        return re.findall(r"(\w+) [a-z]", self.schema)


_VALUES = """
    product_id string, category string, attribute string, value string, normalized string,
    field string, start int, end int, score double, confidence double,
    model_version string, run_id string
"""
ATTRIBUTE_VALUES = Table("attribute_values", "product_id", _VALUES)
NER_ENTITIES = Table("ner_entities", "product_id", _VALUES)
OVERRIDES = Table(
    "overrides",
    "product_id",
    """
    product_id string, attribute string, corrected array<string>, seller_values array<string>,
    category string, title string, description string, run_id string
    """,
)
ENRICHED = Table(
    "enriched_catalog",
    "product_id",
    """
    product_id string, category string, attribute string, value string, normalized string,
    source string, confidence double, model_version string, run_id string
    """,
)
REJECTS = Table(
    "rejects",
    "row_hash",
    """
    product_id string, reason string, row string, copies long, row_hash string, run_id string,
    file string, line long
    """,
)
REMOVED = Table("removed", "product_id", "product_id string, as_of timestamp, run_id string")
PRODUCTS = Table(
    "products",
    "product_id",
    """
    product_id string, category string, title string, description string,
    attributes map<string,array<string>>, updated_at timestamp,
    model_version string, model_patch string, ner_version string, ner_patch string, run_id string
    """,
)
DATA_TABLES = (ATTRIBUTE_VALUES, NER_ENTITIES, OVERRIDES, ENRICHED, REJECTS, REMOVED, PRODUCTS)
RUNS = Table(
    "runs",
    "run_id",
    """
    run_id string, command string, status string, started_at timestamp, finished_at timestamp,
    catalog string, snapshot boolean, as_of timestamp, model_version string, ner_version string,
    rows long, extracted long, unchanged long, duplicate long, outdated long, uncovered long,
    rejected long, reject_reasons map<string,long>, uncovered_categories map<string,long>,
    values_written map<string,long>, removed long, spared long, cleared long,
    from_older_model long, cleaning string, derived_again boolean, filled long,
    to_review map<string,long>, corrections long, error string, audit_seconds double,
    checks array<struct<name:string,suite:string,status:string,figure:double,allowed:double,
    detail:string,examples:array<map<string,string>>>>, versions_before map<string,long>,
    format_version int, feed_hash string, values_kept long, settings_changed array<string>,
    seller_values map<string,long>, published_values map<string,long>
    """,
)


def run_time(run_id: Column) -> Column:
    return F.try_to_timestamp(F.left(run_id, F.lit(16)), F.lit("yyyyMMdd'T'HHmmssX"))


def now() -> datetime:
    return datetime.now(UTC)


class CheckResult(BaseModel):
    name: str
    suite: str
    status: Literal["passed", "forced", "failed"]
    figure: float | None = None
    allowed: float | None = None
    detail: str
    examples: list[dict[str, str]] = []

    @field_validator("examples")
    @classmethod
    def _without_whole_rows(cls, examples: list[dict[str, str]]) -> list[dict[str, str]]:
        """Format 1 kept a rejected row's unmapped columns too, which may be confidential."""
        return [{name: cell for name, cell in row.items() if name != "raw"} for row in examples]


class Run(Tally):
    """A row of `runs`."""

    run_id: str = Field(default_factory=lambda: f"{now():%Y%m%dT%H%M%SZ}-{uuid4().hex[:6]}")
    command: str
    status: Literal["running", "done", "stopped", "failed", "killed", "unfinished", "undone"] = (
        "done"
    )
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
    cleaning: str = Cleaning().model_dump_json()  # what the tables are derived by, after this run
    derived_again: bool = False
    filled: int = 0  # these two count within the products that the run derived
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

    @property
    def settings(self) -> Cleaning:
        return Cleaning.model_validate_json(self.cleaning)
