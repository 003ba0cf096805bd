"""Distillation: unlabelled products, with a better model's answers for labels."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from avepipe.config import Training
from avepipe.core.labels import Labelled
from avepipe.core.names import by_key, name_key
from avepipe.core.products import Extractor, Failed, Product, in_chunks
from avepipe.core.steps import log, with_progress
from avepipe.errors import InputError, some_of
from avepipe.extractors.llm.extractor import LlmExtractor
from avepipe.schema.categories import Categories
from avepipe.text.keys import value_key


def worth_distilling(
    unlabelled: Sequence[Product], labels: Sequence[Labelled], categories: Categories
) -> list[Product]:
    """The distinct products of the labels' categories, less those that are labelled."""
    labelled = {value_key(row.product.title) for row in labels}
    products = dict.fromkeys(
        replace(product, category=category)
        for product in unlabelled
        if (category := categories.find(product.category))
        and value_key(product.title) not in labelled
    )
    if not products:
        raise InputError(
            f"--unlabelled has no new product in the labels' categories: "
            f"{some_of(categories.names)}. Map its category column, or leave it out."
        )
    return list(products)


def teachers_training(student: Training) -> Training:
    """The teacher's settings. With the same seed, it holds out the rows that its student does."""
    if student.encoder:  # which may read a language that `accurate`'s does not
        preset = "fast" if student.preset in ("fastest", "tiny") else student.preset
        return student.model_copy(update={"preset": preset, "layers": None, "inner_size": None})
    shared = student.model_dump(
        include={"seed", "device", "held_out_share", "max_products", "min_found_share"}
    )
    return Training(preset="accurate", **shared)


def distilled(
    teacher: Extractor, products: Sequence[Product], attributes: Mapping[str, Sequence[str]]
) -> list[Labelled]:
    """Complete labels: where the teacher finds no value, the attribute is absent."""
    _check_knows(teacher, attributes)
    log.info("The teacher labels %s products.", f"{len(products):,}")
    spellings = {category: by_key(names) for category, names in attributes.items()}
    rows = []
    # A language model says what the whole will cost, and shows its own progress.
    chunks = [list(products)] if isinstance(teacher, LlmExtractor) else list(in_chunks(products))
    for chunk in with_progress(chunks, "Labelling") if len(chunks) > 1 else chunks:
        for product, values in zip(chunk, teacher.extract(chunk), strict=True):
            answers: dict[str, list[str]] = {}
            chances: dict[str, float] = {}
            for value in values:
                name = spellings[product.category].get(name_key(value.attribute))
                if name and value.field in ("title", "description"):
                    if name not in answers or value.score > 0.5:
                        answers.setdefault(name, []).append(value.value)
                    chances.setdefault(name, value.score)
            if not isinstance(values, Failed):
                rows.append(Labelled(product, answers, chances=chances))
    return rows


def _check_knows(teacher: Extractor, attributes: Mapping[str, Sequence[str]]) -> None:
    """Refuse a teacher that lacks an attribute.

    It would teach that the attribute is always absent.
    """
    known = {
        (name_key(category), name_key(name))
        for category, names in teacher.attributes.items()
        for name in names
    }
    if lacking := [
        f"{name} in {category}"
        for category, names in attributes.items()
        for name in names
        if (name_key(category), name_key(name)) not in known
    ]:
        raise InputError(
            f"The teacher does not know {some_of(lacking)}. "
            "Train it on these labels, or leave out --teacher."
        )
