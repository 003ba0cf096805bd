"""Reading a product's category as one that is known. It may be a path, or a list of paths."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

from avepipe.core.names import by_key, name_key
from avepipe.core.products import Product
from avepipe.text.markup import decode_entities

CategoryPath = tuple[str, ...]
ANY_CATEGORY = "(any)"  # where it is known, it stands for every category that is not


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
        ends = Counter(path[-1] for path in self._paths)
        self._parts = {
            p[-1]: name for p, name in self._paths.items() if len(p) == 1 or ends[p[-1]] == 1
        }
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
        """In its known category, or in none."""
        known = self.find(product.category) or ""
        return product if known == product.category else replace(product, category=known)

    def nearest(self, category: str) -> str | None:
        """The known one whose name shares most with this one's."""
        own = _trigrams(category)

        def likeness(name: str) -> float:
            return len(own & _trigrams(name)) / len(own | _trigrams(name))

        return max(self.names, key=likeness, default=None)

    def _most_specific(self, category: str) -> str | None:
        # A comma may part two listings, or stand in a name.
        paths = [path_of(listing) for listing in (*re.split("[,;|]", category), category)]
        found = [match for path in paths if (match := self._ancestor(path))]
        found += [m for path in paths[:-1] if not self._ancestor(path) and (m := self._part(path))]
        found = found or list(filter(None, [self._part(paths[-1])]))
        return max(found, key=lambda m: (len(path_of(m[0])), m[1]))[0] if found else None

    def _ancestor(self, path: CategoryPath) -> tuple[str, int] | None:
        depths = (depth for depth in range(len(path), 0, -1) if path[:depth] in self._paths)
        return next(((self._paths[path[:depth]], depth) for depth in depths), None)

    def _part(self, path: CategoryPath) -> tuple[str, int] | None:
        depths = (depth for depth in range(len(path), 0, -1) if path[depth - 1] in self._parts)
        return next(((self._parts[path[depth - 1]], depth) for depth in depths), None)


def path_of(category: str) -> CategoryPath:
    """A slash parts a path only where no > does: `Food > Tea/Coffee` has two parts."""
    text = re.sub("[›»]", ">", unicodedata.normalize("NFC", decode_entities(category)))
    return tuple(filter(None, map(name_key, text.split(">" if ">" in text else "/")))) or (text,)


def main_category(category: str) -> str:
    """Of several listings, the first of the deepest. `Arts, Crafts` is one name."""
    root = re.escape(re.split("[>/]", category)[0].strip())
    listings = re.split(rf",(?! )|\||, (?={root}\s*(?:[>/,]|$))", category)
    return max(listings, key=lambda listing: len(path_of(listing))).strip() or category


@lru_cache(maxsize=2**14)
def _trigrams(name: str) -> frozenset[str]:
    words = [f" {word} " for word in re.findall(r"\w+", name.casefold())] or ["   "]
    return frozenset(word[at : at + 3] for word in words for at in range(len(word) - 2))
