"""Keeping the JVM's optimizing compiler to the code that repays it within one command.

It would spend a fifth of a local run's CPU time on code that only plans queries.
"""

from avepipe.spark.jvm import add_compiler_directives

# The packages whose code runs for every row.
_PER_ROW_CODE = (
    "com/fasterxml/jackson/",
    "io/netty/",
    "java/lang/String",
    "java/util/regex/",
    "net/jpountz/",
    "org/apache/arrow/",
    "org/apache/parquet/",
    "org/apache/spark/shuffle/",
    "org/apache/spark/sql/catalyst/expressions/GeneratedClass",
    "org/apache/spark/sql/catalyst/expressions/Unsafe",
    "org/apache/spark/sql/catalyst/expressions/codegen/Unsafe",
    "org/apache/spark/sql/catalyst/json/",
    "org/apache/spark/sql/execution/aggregate/",
    "org/apache/spark/sql/execution/arrow/",
    "org/apache/spark/sql/execution/datasources/",
    "org/apache/spark/sql/execution/joins/",
    "org/apache/spark/sql/execution/python/",
    "org/apache/spark/sql/execution/vectorized/",
    "org/apache/spark/sql/execution/window/",
    "org/apache/spark/unsafe/",
    "org/apache/spark/util/collection/",
    "shaded/parquet/it/",
    "sun/security/provider/",
)


def optimize_only_per_row_code() -> str | None:
    """This works on a running JVM, so under spark-submit too. Returns the JVM's reply."""
    per_row = {"match": [f"{package}*.*" for package in _PER_ROW_CODE], "c2": {"Exclude": False}}
    the_rest = {"match": "*.*", "c2": {"Exclude": True}}
    return add_compiler_directives([per_row, the_rest])  # the first that matches a method counts
