"""A CRF for each category, fitted in parallel."""

from functools import partial

from pyspark.sql import SparkSession

from avepipe.config import Config
from avepipe.errors import InputError
from avepipe.io.label_files import read_labels
from avepipe.io.schema_files import load_schema
from avepipe.spark.jvm import in_parallel
from avepipe.spark.storage import Location, saving_folder
from avepipe.training.crf import Sources, TrainedCrfs, train_crfs
from avepipe.training.crf_tuning import tune


def train_ner(spark: SparkSession, config: Config) -> TrainedCrfs:
    if config.partial:
        raise InputError(
            "train-ner takes complete labels only: a CRF reads every unlabelled token as no "
            "entity. Use `train` for partial labels."
        )
    labels = read_labels(config.required("labels"), config.labels_layout)
    schema = load_schema(config.schema)
    tune_all = partial(in_parallel, spark, partial(tune, settings=config.tagging))
    with saving_folder(Location.of(spark, config.required("out")), "train-ner") as folder:
        vectors = Location.of(spark, config.vectors).on_local_disk() if config.vectors else None
        sources = Sources(vectors, config.general, config.tagging)
        return train_crfs(labels, schema, sources, folder, config.tagging.seed, tune_all)
