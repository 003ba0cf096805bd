"""A CRF for each category, fitted in parallel."""

from collections.abc import Iterator
from functools import partial

from pyspark import StorageLevel
from pyspark.sql import SparkSession

from avepipe.config import Config
from avepipe.errors import InputError
from avepipe.label_files import configured_labels
from avepipe.labels import narrow
from avepipe.ner.train import Sources, TrainedCrfs, train_crfs
from avepipe.ner.tune import Task, Tuned, tune
from avepipe.spark.locations import Location, saving_folder


def train_ner(spark: SparkSession, config: Config) -> TrainedCrfs:
    if config.partial:
        raise InputError(
            "train-ner takes complete labels only: a CRF reads every unlabelled token as no "
            "entity. Use `train` for partial labels."
        )
    labels = narrow(configured_labels(config), config.training.attributes)

    def tune_all(tasks: list[Task]) -> Iterator[Tuned]:
        spread = spark.sparkContext.parallelize(tasks, len(tasks))
        tuned = spread.map(partial(tune, settings=config.tagging)).persist(StorageLevel.DISK_ONLY)
        try:
            tuned.count()  # fit them all at once, then bring them to the driver one by one
            yield from tuned.toLocalIterator()
        finally:
            tuned.unpersist()

    with saving_folder(Location.of(spark, config.required("out")), "train-ner") as folder:
        vectors = Location.of(spark, config.vectors).on_local_disk() if config.vectors else None
        sources = Sources(vectors, config.general, config.tagging)
        return train_crfs(labels, sources, folder, tune_all)
