"""The enriched catalog, or the review queue, as a file."""

from collections.abc import Iterable, Iterator, Sequence

from pyspark.sql import Column, DataFrame, Row, SparkSession, Window
from pyspark.sql import functions as F

from avepipe.cleaning.precedence import UNLISTED
from avepipe.config import Config
from avepipe.core.products import INFERRED, MODEL, PERSON
from avepipe.io.exports import (
    NORMALIZED,
    SEPARATOR,
    SOURCE_COLUMNS,
    Cells,
    check_fits,
    column_name,
    join_cell,
    writer_for,
)
from avepipe.io.files import replacing_file
from avepipe.io.review_files import REVIEW_COLUMNS
from avepipe.spark.columns import with_keys
from avepipe.spark.storage import Location
from avepipe.warehouse.decisions import decide
from avepipe.warehouse.published import Published, open_published
from avepipe.warehouse.settings import stored_settings
from avepipe.warehouse.tables import ATTRIBUTE_VALUES, CORRECTIONS, ENRICHED, PRODUCTS

LISTING = ("product_id", "category", "title")


def export(
    spark: SparkSession, config: Config, *, review: bool = False, normalized: bool = False
) -> int:
    """Write `config.out`, and return its number of rows."""
    root, out = Location.of(spark, config.required("warehouse")), config.required("out")
    write = writer_for(out)
    tables = open_published(root)
    with replacing_file(out) as path:
        frame = (_queue if review else _catalog)(tables).localCheckpoint()
        check_fits(out, count := frame.count())
        rows = frame.orderBy("product_id", *(["attribute"] if review else [])).toLocalIterator()
        if review:
            write(path, REVIEW_COLUMNS, rows)
        else:
            names = _attribute_names(frame)
            write(path, _header(names.values(), normalized), _wide(rows, list(names), normalized))
    return count


def _queue(tables: Published) -> DataFrame:
    products, values, corrections = map(tables.read, (PRODUCTS, ATTRIBUTE_VALUES, CORRECTIONS))
    decisions = decide(
        tables.root, products, values, corrections, stored_settings(tables.root, tables.last_run())
    )

    def joined(name: str) -> Column:
        return F.nullif(F.array_join(name, SEPARATOR), F.lit(""))

    # An unlisted value is asked about once, with the product that is surest of it.
    one_of = F.when(F.col("review") != UNLISTED, F.col("product_id"))
    alike = Window.partitionBy("attribute_key", F.lower(joined("suggested")), one_of)
    cells = {
        "current_value": joined("published"),
        "suggestion": joined("suggested"),
        "reason": F.col("review"),
        "source": F.col("suggested_source"),
        "products": F.count("*").over(alike).cast("string"),
        "place": F.row_number().over(alike.orderBy(F.desc("confidence"), "product_id")),
        **dict.fromkeys(["decision", "correction"], F.lit(None).cast("string")),
    }
    queued = with_keys(decisions.where(F.isnotnull("review"))).withColumns(cells).where("place = 1")
    titles = products.select("product_id", "title")
    return queued.join(titles, "product_id", "inner").select(*REVIEW_COLUMNS)


def _catalog(tables: Published) -> DataFrame:
    cell = F.struct(
        F.col("attribute_key").alias("key"), "attribute", "value", "normalized", "source"
    )
    cells = tables.read(ENRICHED).groupBy("product_id").agg(F.collect_list(cell).alias("cells"))
    return tables.read(PRODUCTS).select(*LISTING).join(cells, "product_id", "left")


def _attribute_names(catalog: DataFrame) -> dict[str, str]:
    """Each attribute's commonest spelling, with the best-filled attributes first."""
    spelled = catalog.select(F.inline("cells")).groupBy("key")
    counted = spelled.agg(F.mode("attribute", deterministic=True), F.count("*").alias("count"))
    return {key: name for key, name, _ in counted.orderBy(F.desc("count"), "key").collect()}


def _header(names: Iterable[str], normalized: bool) -> list[str]:
    distinct = map(column_name, names)
    suffixes = ["", NORMALIZED] if normalized else [""]
    return [*LISTING, *(name + suffix for name in distinct for suffix in suffixes), *SOURCE_COLUMNS]


def _wide(products: Iterable[Row], keys: Sequence[str], normalized: bool) -> Iterator[Cells]:
    fields = ["value", "normalized"] if normalized else ["value"]
    for *listing, cells in products:
        by_key: dict[str, list[Row]] = {}
        for cell in cells or []:
            by_key.setdefault(cell.key, []).append(cell)
        values = (
            join_cell(cell[field] for cell in by_key[key]) if key in by_key else None
            for key in keys
            for field in fields
        )
        sources = (
            join_cell(
                sorted(first.attribute for first, *_ in by_key.values() if first.source == source)
            )
            for source in (MODEL, PERSON, INFERRED)
        )
        yield [*listing, *values, *sources]
