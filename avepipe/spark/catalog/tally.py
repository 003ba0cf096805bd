"""Where each input row went."""

from collections import Counter

from pydantic import BaseModel
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from avepipe.errors import AllRejected, some_of

NAMED_CATEGORIES = 100


class Tally(BaseModel, frozen=True):
    """`rows` is the sum of the six counts after it."""

    rows: int = 0
    extracted: int = 0
    unchanged: int = 0
    duplicate: int = 0
    outdated: int = 0
    uncovered: int = 0
    rejected: int = 0
    reject_reasons: dict[str, int] = {}
    uncovered_categories: dict[str, int] = {}  # the largest ones
    shop_format: str | None = None
    variant_rows: int = 0  # of the duplicates, those that only add a variant, an image or a view

    @property
    def outcomes(self) -> dict[str, int]:
        """The counts as people should see them, with variant rows apart from duplicates."""
        names = ("extracted", "unchanged", "variant_rows", "duplicate", "outdated", "uncovered")
        counts = {name: getattr(self, name) for name in (*names, "rejected")}
        return counts | {"duplicate": self.duplicate - self.variant_rows}

    def fail_if_all_rejected(self) -> None:
        if self.rows and self.rejected == self.rows:
            reasons = some_of(f"{reason} ({n:,})" for reason, n in self.reject_reasons.items())
            raise AllRejected(f"All {self.rows:,} rows were rejected: {reasons}. Mend the catalog.")


def tally(rows: DataFrame) -> Tally:
    """Count rows that have an `outcome` and a `reason`."""
    detail = (
        F.when(F.col("outcome") == "uncovered", F.col("category"))
        .when((F.col("outcome") == "duplicate") & F.isnull("title"), "variant")
        .otherwise(F.col("reason"))
    )
    outcomes = Counter[str]()
    details = {name: Counter[str]() for name in ("rejected", "uncovered", "duplicate")}
    shop = F.max("shop_format") if "shop_format" in rows.columns else F.lit(None)
    groups = rows.groupBy("outcome", detail).agg(F.count("*"), shop).collect()
    for outcome, name, count, _ in groups:
        outcomes[outcome] += count
        if name is not None:
            details[outcome][name] = count
    return Tally.model_validate(
        {
            **outcomes,
            "shop_format": max(
                filter(None, (shop_format for *_, shop_format in groups)), default=None
            ),
            "rows": outcomes.total(),
            "variant_rows": details["duplicate"]["variant"],
            "reject_reasons": dict(details["rejected"].most_common()),
            "uncovered_categories": dict(details["uncovered"].most_common(NAMED_CATEGORIES)),
        }
    )
