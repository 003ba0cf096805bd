"""Write, audit, publish: this is the audit."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from avepipe.config import Expectation, Gate
from avepipe.core.steps import step
from avepipe.errors import GateError, InputError, some_of
from avepipe.quality.checks import Check, Staged, Suite, coverage_suite, input_suite, output_suite
from avepipe.quality.expectations import expectation, validate
from avepipe.quality.history import history_suite
from avepipe.spark.jvm import SPARK_ERRORS, cause
from avepipe.warehouse.delta_tables import empty_table
from avepipe.warehouse.records import CheckResult, Findings
from avepipe.warehouse.tables import DATA_TABLES, PRODUCTS

BUILT_IN = (
    "ids", "required_text", "rejects", "titles", "unique_keys", "offsets", "scores", "fill_rate",
    "lost_attributes", "snapshot", "coverage", "replay",
)  # fmt: skip
TABLES = {"input": PRODUCTS} | {table.name: table for table in DATA_TABLES}
INPUT_COLUMNS = ("product_id", "category", "title", "description", "attributes", "updated_at")
EXAMPLES = 5
EXAMPLE_LENGTH = 200


def check_gate(spark: SparkSession, gate: Gate) -> None:
    """Refuse bad gate settings now, before the model runs."""
    known = [*BUILT_IN, *gate.expectations]
    if unknown := [name for name in gate.force if name not in known]:
        raise InputError(
            f"--force names no check {unknown[0]!r}. The checks are {some_of(known, 99)}."
        )
    for name, custom in gate.expectations.items():
        rows = empty_table(spark, TABLES[custom.table])
        rows = rows.select(*INPUT_COLUMNS) if custom.table == "input" else rows
        try:
            if name in BUILT_IN:
                raise ValueError("a built-in check has that name")
            expectation(custom.type, custom.kwargs)
            rows.where(custom.where).select(custom.kwargs.get("column", "*"))
        except Exception as error:  # of Great Expectations, pydantic or Spark
            why = cause(error) if isinstance(error, SPARK_ERRORS) else " ".join(str(error).split())
            raise InputError(f"Bad gate.expectations.{name}: {why}") from None


@step("gate")
def audit(staged: Staged, gate: Gate) -> Findings:
    """Each check's result. Raises if one failed and was not forced."""
    suites = [
        input_suite(staged, gate),
        output_suite(staged),
        coverage_suite(staged),
        history_suite(staged, gate),
    ]
    results = list(_built_in([suite for suite in suites if suite]))
    for name, custom in gate.expectations.items():
        results += _custom_results(staged, name, custom)
    for result in results:
        if result.status == "failed" and result.name in gate.force:
            result.status = "forced"
    # A backfill is audited chunk by chunk, and a later pass must not hide that one was forced.
    earlier = {result.name: result for result in staged.run.checks if result.status == "forced"}
    later = [r for r in results if r.name not in earlier or r.status == "failed"]
    if failed := [result for result in results if result.status == "failed"]:
        raise GateError(_message(staged.run.run_id, failed), [*earlier.values(), *later])
    return {"checks": [*earlier.values(), *later]}


def _built_in(suites: Sequence[Suite]) -> Iterator[CheckResult]:
    """Spark passes over each suite's rows once, and Great Expectations judges the figures."""
    checks = [(suite, check) for suite in suites for check in suite.checks]
    if not checks:
        return
    figures = [figure for suite in suites for figure in _figures(suite)]
    table = pd.DataFrame([figures], columns=[f"figure{place}" for place in range(len(checks))])
    expectations = [
        expectation("expect_column_max_to_be_between", {"column": name, "max_value": check.allowed})
        for name, (_, check) in zip(table.columns, checks, strict=True)
    ]
    results = validate("built-in", table, expectations)
    for (suite, check), figure, result in zip(checks, figures, results, strict=True):
        style = "{:.0%}" if check.is_share else "{:,.0f}"
        wording = f"{check.wording}; the limit is {{}}"
        yield CheckResult(
            name=check.name,
            suite=suite.name,
            status="passed" if result.success else "failed",
            figure=figure,
            allowed=check.allowed,
            detail=wording.format(style.format(figure), style.format(check.allowed)),
            examples=[] if result.success else _offenders(suite.rows, check),
        )


def _figures(suite: Suite) -> list[float]:
    totals = (
        (F.max if check.is_share else F.sum)(check.column.cast("double")) for check in suite.checks
    )
    return [total or 0.0 for total in suite.rows.agg(*totals).collect()[0]]


def _offenders(rows: DataFrame, check: Check) -> list[dict[str, str]]:
    figure = check.column.cast("double")
    over = rows.where(figure > (check.allowed if check.is_share else 0))
    worst = over.orderBy(figure.desc(), *check.shown).select(*check.shown).limit(EXAMPLES)
    return [_as_example(row.asDict()) for row in worst.collect()]


def _custom_results(staged: Staged, name: str, custom: Expectation) -> list[CheckResult]:
    """Run a user's expectation on the rows that the run brings, if there are any."""
    rows = staged.draft.written(TABLES[custom.table])
    if custom.table == "input" and staged.extractions:
        is_taken = F.col("outcome").isin("extracted", "unchanged", "uncovered")
        rows = staged.draft.plan.where(is_taken).select(*INPUT_COLUMNS)
    if rows is None or (rows := rows.where(custom.where)).isEmpty():
        return []
    (result,) = validate(name, rows, [expectation(custom.type, custom.kwargs)], with_rows=True)
    details = result.result
    figure = details.get("unexpected_count", details.get("observed_value"))
    if "unexpected_count" in details:
        detail = (
            f"{figure:,} of {details['element_count']:,} rows of {custom.table} fail {custom.type}"
        )
    else:
        detail = f"{custom.type} observed {str(figure)[:EXAMPLE_LENGTH]} in {custom.table}"
    offenders = [] if result.success else details.get("unexpected_rows") or []
    return [
        CheckResult(
            name=name,
            suite="config",
            status="passed" if result.success else "failed",
            figure=figure if isinstance(figure, int | float) else None,
            detail=detail,
            examples=[_as_example(row) for row in offenders[:EXAMPLES]],
        )
    ]


def _as_example(row: Mapping[str, Any]) -> dict[str, str]:
    return {name: str(cell)[:EXAMPLE_LENGTH] for name, cell in row.items() if cell is not None}


def _message(run_id: str, failed: list[CheckResult]) -> str:
    lines = [f"The quality gate stopped run {run_id}. Nothing was published."]
    for result in failed:
        lines.append(f"\n{result.name}: {result.detail}")
        lines += [
            "    " + ", ".join(f"{k}={v!r}" for k, v in row.items()) for row in result.examples
        ]
    flags = " ".join(dict.fromkeys(f"--force {result.name}" for result in failed))
    return "\n".join([*lines, f"\nMend the cause, or if all is as it should be, add {flags}"])
