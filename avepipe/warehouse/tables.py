"""The warehouse's tables, in the order in which a run publishes them."""

import re
from typing import NamedTuple

from avepipe.spark.inference import VALUE_COLUMNS


class Table(NamedTuple):
    name: str
    key: str  # a change replaces all the rows that share it
    schema: str
    has_change_feed: bool = False

    @property
    def columns(self) -> list[str]:
        return re.findall(r"(\w+) [a-z]", self.schema)


_VALUES = ", ".join(f"{name} {kind}" for name, kind in VALUE_COLUMNS.items()) + ", run_id string"
ATTRIBUTE_VALUES = Table("attribute_values", "product_id", _VALUES)
NER_ENTITIES = Table("ner_entities", "product_id", _VALUES)
CORRECTIONS = Table(
    "overrides",
    "product_id",
    """
    product_id string, attribute string, corrected array<string>, seller_values array<string>,
    category string, title string, description string, run_id string, was_right boolean,
    model_version string
    """,
)
ENRICHED = Table(
    "enriched_catalog",
    "product_id",
    """
    product_id string, category string, attribute string, value string, normalized string,
    source string, confidence double, model_version string, run_id string
    """,
    has_change_feed=True,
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
    model_version string, model_patch string, ner_version string, ner_patch string, run_id string,
    parent_id string, shop_format string, keywords string, shop_columns map<string,array<string>>
    """,
)
DATA_TABLES = (ATTRIBUTE_VALUES, NER_ENTITIES, CORRECTIONS, ENRICHED, REJECTS, REMOVED, PRODUCTS)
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
    seller_values map<string,long>, published_values map<string,long>,
    inferred long, shop_format string, has_variants boolean, versions_after map<string,long>,
    unknown_categories array<struct<category:string,products:long,nearest_known:string>>,
    step_seconds map<string,double>, shop_export string, variant_rows long,
    verdicts array<string>
    """,
)
