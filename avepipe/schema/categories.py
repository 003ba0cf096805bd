"""Reading a product's category as one that is known. It may be a path, or a list of paths."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

from avepipe.core.names import by_key, name_key
from avepipe.core.products import Product
from avepipe.text.markup import decode_entities

CategoryPath = tuple[str, ...]
_ESCAPE = re.compile(r"\\(?=[>/,;|])")
ANY_CATEGORY = "(any)"  # a model that has it reads every unknown category as this


class Categories:
    def __init__(self, names: Iterable[str], same: Iterable[Sequence[str]] = ()) -> None:
        """Each of `same` lists the names of one category."""
        self._names = by_key(names)
        self.names = list(self._names.values())
        self._paths = {path_of(name): name for name in self.names}
        for group in same:
            if known := next(filter(None, (self._paths.get(path_of(n)) for n in group)), None):
                for name in group:
                    self._paths.setdefault(path_of(name), known)
        self._by_last_part: dict[str, list[CategoryPath]] = defaultdict(list)
        for path in self._paths:
            self._by_last_part[path[-1]].append(path)
        self._found: dict[str, str | None] = {}

    def find(self, category: str) -> str | None:
        if category not in self._found:
            self._found[category] = (
                self._names.get(name_key(category))
                or self._most_specific(category)
                or self._names.get(ANY_CATEGORY)
            )
        return self._found[category]

    def read(self, product: Product) -> Product:
        """The product with its known category, or with an empty one."""
        known = self.find(product.category) or ""
        return product if known == product.category else replace(product, category=known)

    def nearest(self, category: str) -> str | None:
        """The known category whose name is most like this one's."""
        trigrams = _trigrams(category)

        def likeness(name: str) -> float:
            return len(trigrams & _trigrams(name)) / len(trigrams | _trigrams(name))

        return max(self.names, key=likeness, default=None)

    def _most_specific(self, category: str) -> str | None:
        # A comma may part two listings, or stand in a name.
        paths = [path_of(listing) for listing in (*_split("[,;|]", category), category)]
        matches = [match for path in paths if (match := self._ancestor(path))]
        matches += [
            m for path in paths[:-1] if not self._ancestor(path) and (m := self._part(path))
        ]
        matches = matches or list(filter(None, [self._part(paths[-1])]))
        return max(matches, key=lambda m: (len(path_of(m[0])), m[1]))[0] if matches else None

    def _ancestor(self, path: CategoryPath) -> tuple[str, int] | None:
        depths = (depth for depth in range(len(path), 0, -1) if path[:depth] in self._paths)
        return next(((self._paths[path[:depth]], depth) for depth in depths), None)

    def _part(self, path: CategoryPath) -> tuple[str, int] | None:
        """The one known category that ends in a part of this path, if no other contradicts it."""
        for depth in range(len(path), 0, -1):
            parts = set(path[:depth])
            known = self._by_last_part.get(path[depth - 1], ())
            fitting = [other for other in known if set(other) <= parts or parts <= set(other)]
            # Of those that this path holds whole, the longest says most.
            whole = [other for other in fitting if set(other) <= parts]
            if whole or len(fitting) == 1:
                return self._paths[max(whole or fitting, key=len)], depth
        return None


def path_of(category: str) -> CategoryPath:
    """A slash parts a path only where no > does: `Food > Tea/Coffee` has two parts.

    A backslash makes the separator after it part of a name.
    """
    text = re.sub("[›»]", ">", unicodedata.normalize("NFC", decode_entities(category)))
    parts = _split(">" if len(_split(">", text)) > 1 else "/", text)
    return tuple(filter(None, (name_key(_ESCAPE.sub("", part)) for part in parts))) or (text,)


def main_category(category: str) -> str:
    """Of several categories in one cell, the first of the deepest. `Arts, Crafts` is one name."""
    root = re.escape(_split("[>/]", category)[0].strip())
    listings = _split(rf",(?! )|\||, (?={root}\s*(?:[>/,]|$))", category)
    return max(listings, key=lambda listing: len(path_of(listing))).strip() or category


def _split(separator: str, text: str) -> list[str]:
    return re.split(rf"(?<!\\)(?:{separator})", text)


@lru_cache(maxsize=2**14)
def _trigrams(name: str) -> frozenset[str]:
    words = [f" {word} " for word in re.findall(r"\w+", name.casefold())] or ["   "]
    return frozenset(word[at : at + 3] for word in words for at in range(len(word) - 2))
