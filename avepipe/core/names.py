"""Category and attribute names match whatever their letter case and outer spaces.

Labels, catalogs and tables are respelled or keyed where they come in, and compared plainly after.
"""

from collections.abc import Iterable


def name_key(name: str) -> str:
    return name.strip().lower()


def by_key(names: Iterable[str]) -> dict[str, str]:
    return {name_key(name): name for name in names}
