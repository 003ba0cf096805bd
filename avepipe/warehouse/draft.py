"""What a run has staged and not yet published."""

from dataclasses import dataclass, field

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from avepipe.spark.columns import with_keys
from avepipe.spark.storage import Location, staged
from avepipe.warehouse.delta_tables import as_change, as_merged, read_table, with_all_columns
from avepipe.warehouse.folder import STAGING
from avepipe.warehouse.tables import PRODUCTS, Table

# A row for each input row and each product that is removed: what became of it, the product's next
# stored row if it is `changed`, and what each extraction does with it (see `Extraction`).
PLAN = Table(
    "plan",
    "product_id",
    PRODUCTS.schema.replace("run_id string", "")
    + """
    outcome string, reason string, raw string, file string, line long, row_hash long,
    changed boolean, cleared boolean, overwrites string, earlier_title string,
    model_reads boolean, model_replaces boolean, model_only array<string>,
    ner_reads boolean, ner_replaces boolean, ner_only array<string>
    """,
)


def as_plan(rows: DataFrame) -> DataFrame:
    return with_keys(with_all_columns(rows, PLAN).select(*PLAN.columns))


@dataclass
class Draft:
    root: Location
    run_id: str
    plan: DataFrame = field(init=False)
    changes: dict[Table, DataFrame] = field(default_factory=dict)

    def read(self, table: Table) -> DataFrame:
        return read_table(self.root, table)

    def preview(self, table: Table) -> DataFrame:
        """The table as it will be once the draft is published."""
        if table not in self.changes:
            return self.read(table)
        return with_keys(as_merged(self.read(table), table, self.changes[table]))

    def written(self, table: Table) -> DataFrame | None:
        change = self.changes.get(table)
        return (
            None
            if change is None
            else with_keys(change.where("NOT deletes").select(*table.columns))
        )

    def stage(self, name: str, frame: DataFrame) -> DataFrame:
        return staged(frame, self.root / STAGING / self.run_id / name)

    def stage_change(
        self, table: Table, rows: DataFrame, replaced: DataFrame | None = None
    ) -> None:
        """See `as_change`."""
        change = as_change(table, rows.withColumn("run_id", F.lit(self.run_id)), replaced)
        self.changes[table] = self.stage(table.name, change)

    def discard(self, keep: Table | None = None) -> None:
        for table in self.changes.keys() - {keep}:
            (self.root / STAGING / self.run_id / table.name).delete()
        self.changes.clear()
