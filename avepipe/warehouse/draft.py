"""What a run has staged and not yet published."""

from dataclasses import dataclass, field

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from avepipe.model.folder import SPELLINGS_FILE
from avepipe.spark.columns import with_keys
from avepipe.spark.inference import ModelFolder
from avepipe.spark.jvm import executors_input_errors
from avepipe.spark.storage import Location, staged
from avepipe.warehouse.commits import Published
from avepipe.warehouse.delta_tables import as_change, as_merged, read_table, with_all_columns
from avepipe.warehouse.folder import STAGING, keep_model_files, stored_spellings
from avepipe.warehouse.tables import PRODUCTS, Table

# A row for each input row and each product that is removed: what became of it, the product's next
# stored row if it is `changed`, and what each extraction does with it (see `Extraction`).
PLAN = Table(
    "plan",
    "product_id",
    PRODUCTS.schema.replace("run_id string,", "")
    + """,
    outcome string, reason string, raw string, file string, line long, row_hash long,
    changed boolean, cleared boolean, overwrites string, earlier_title string,
    appeared array<string>,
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
    has_variants: bool = False
    plan: DataFrame = field(init=False)
    changes: dict[Table, DataFrame] = field(default_factory=dict)

    def read(self, table: Table) -> DataFrame:
        return read_table(self.root, table)

    def preview(self, table: Table) -> DataFrame:
        """The table as it will be once the draft is published."""
        if table not in self.changes:
            return self.read(table)
        return with_keys(as_merged(self.read(table), table, self.changes[table]))

    def written(self, table: Table, *, or_kept: bool = False) -> DataFrame | None:
        """The rows that the run writes. `or_kept` adds those that it derived again, unchanged."""
        if table not in self.changes:
            return None
        rows = self.changes[table].where(~F.coalesce("deletes", F.lit(not or_kept)))
        return with_keys(rows.select(*table.columns))

    def spellings(self, version: str) -> str:
        return stored_spellings(self.root, version)

    def keep(self, model: ModelFolder) -> None:
        keep_model_files(self.root, model)

    def stage(self, name: str, frame: DataFrame) -> DataFrame:
        return staged(frame, self.root / STAGING / self.run_id / name)

    def stage_change(
        self, table: Table, rows: DataFrame, replaced: DataFrame | None = None
    ) -> None:
        """Stage `rows` to replace the keys in `replaced`, or by default their own keys."""
        change = as_change(table, rows.withColumn("run_id", F.lit(self.run_id)), replaced)
        self.changes[table] = self.stage(table.name, change)

    def discard(self, keep: Table | None = None) -> None:
        for table in self.changes.keys() - {keep}:
            (self.root / STAGING / self.run_id / table.name).delete()
        self.changes.clear()


@dataclass
class Trial(Draft):
    """A draft that writes nothing to the warehouse, and so needs no lease."""

    tables: Published = field(kw_only=True)
    models: dict[str, ModelFolder] = field(default_factory=dict)

    def read(self, table: Table) -> DataFrame:
        return self.tables.read(table)

    def stage(self, name: str, frame: DataFrame) -> DataFrame:
        with executors_input_errors():
            return frame.localCheckpoint()

    def spellings(self, version: str) -> str:
        if version not in self.models:
            return super().spellings(version)
        return (self.models[version].folder / SPELLINGS_FILE).read_text(encoding="utf-8")

    def keep(self, model: ModelFolder) -> None:
        self.models[model.version] = model
