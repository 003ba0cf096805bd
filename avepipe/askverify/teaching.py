"""Unlabelled products, with a better model's answers for labels."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from rich.console import Console
from rich.progress import track

from avepipe.cleaning.spellings import value_key
from avepipe.config import Training
from avepipe.errors import InputError, some_of
from avepipe.labels import Labelled, attributes_by_category
from avepipe.products import Extractor, Product, in_chunks, name_key


def worth_teaching(unlabelled: Sequence[Product], labels: Sequence[Labelled]) -> list[Product]:
    """Each product of the labels' categories once, unless it is labelled, and so maybe held out."""
    categories = {name_key(name): name for name in attributes_by_category(labels)}
    labelled = {value_key(row.product.title) for row in labels}
    products = dict.fromkeys(
        replace(product, category=category)
        for product in unlabelled
        if (category := categories.get(name_key(product.category)))
        and value_key(product.title) not in labelled
    )
    if not products:
        raise InputError(
            f"--unlabelled has no new product in the labels' categories: "
            f"{some_of(categories.values())}. Map its category column, or leave it out."
        )
    return list(products)


def teachers_training(student: Training) -> Training:
    """It holds out the rows that its student is judged on."""
    if student.encoder:  # which may read a language that `accurate`'s does not
        preset = "fast" if student.preset == "fastest" else student.preset
        return student.model_copy(update={"preset": preset, "layers": None, "inner_size": None})
    shared = student.model_dump(include={"seed", "held_out_share", "attributes"})
    return Training(preset="accurate", **shared)


def taught_by(
    teacher: Extractor, products: Sequence[Product], attributes: Mapping[str, Sequence[str]]
) -> list[Labelled]:
    """Complete labels: where the teacher finds no value, the attribute is absent."""
    _check_knows(teacher, attributes)
    console = Console(stderr=True, highlight=False)
    console.print(f"The teacher labels {len(products):,} products.")
    chunks, hidden = list(in_chunks(products)), not console.is_terminal
    spellings = {key: {name_key(n): n for n in names} for key, names in attributes.items()}
    rows = []
    for chunk in track(chunks, "Labelling", console=console, transient=True, disable=hidden):
        for product, values in zip(chunk, teacher.extract(chunk), strict=True):
            answers: dict[str, list[str]] = {}
            for value in values:
                if name := spellings[product.category].get(name_key(value.attribute)):
                    answers.setdefault(name, []).append(value.value)
            rows.append(Labelled(product, answers))
    return rows


def _check_knows(teacher: Extractor, attributes: Mapping[str, Sequence[str]]) -> None:
    """A teacher would teach that an attribute which it lacks is always absent."""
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
