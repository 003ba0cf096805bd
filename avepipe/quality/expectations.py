"""Great Expectations, with nothing stored and nothing sent anywhere."""

from collections.abc import Sequence
from importlib import import_module
from threading import Thread
from typing import Any

import pandas as pd
from pyspark.sql import DataFrame

from avepipe.errors import InputError


def import_meanwhile() -> None:
    """Import Great Expectations in the background. That takes seconds, while Spark is busy."""
    Thread(target=import_module, args=["great_expectations"]).start()


def expectation(kind: str, kwargs: dict[str, Any]) -> Any:
    import_module("great_expectations")  # unlike a submodule, it waits for `import_meanwhile`
    from great_expectations.expectations.registry import get_expectation_impl

    return get_expectation_impl(kind)(**kwargs)


def validate(
    name: str,
    rows: DataFrame | pd.DataFrame,
    expectations: Sequence[Any],
    *,
    with_rows: bool = False,
) -> list[Any]:
    """The results of a suite, in the order of its expectations."""
    import great_expectations as gx
    from great_expectations.data_context.types import base

    config = base.DataContextConfig(
        store_backend_defaults=base.InMemoryStoreBackendDefaults(),
        progress_bars=base.ProgressBarsConfig(globally=False),
    )
    context = gx.get_context(project_config=config, mode="ephemeral")
    source: Any
    if isinstance(rows, pd.DataFrame):
        source = context.data_sources.add_pandas("avepipe")
    else:
        source = context.data_sources.add_spark("avepipe", persist=False)  # it never frees them
    whole = source.add_dataframe_asset(name).add_batch_definition_whole_dataframe(name)
    for place, expected in enumerate(expectations):
        expected.meta = {"place": place}
    suite = gx.ExpectationSuite(name, expectations)
    result_format = {"result_format": "BASIC", "include_unexpected_rows": with_rows}
    results = (
        whole.get_batch({"dataframe": rows}).validate(suite, result_format=result_format).results
    )
    for result in results:
        # An expectation that crashes comes back as one that failed, with the cause tucked away.
        for info in (result.exception_info, *result.exception_info.values()):
            if isinstance(info, dict) and info.get("raised_exception"):
                raise InputError(
                    f"The {name} check could not run: {info['exception_message'][:500]}"
                )
    return sorted(results, key=lambda result: result.expectation_config.meta["place"])
