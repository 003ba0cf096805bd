"""What sellers type into a field that they may not leave empty."""

from collections.abc import Callable, Iterable

from avepipe.text.keys import caseless

# Not "NA", which is a brand.
PLACEHOLDERS = (
    "generic", "unbranded", "unbranded/generic", "no brand", "no brand name", "noname", "no name",
    "n/a", "n.a.", "n.a", "n\\a", "#n/a", "does not apply", "not applicable", "not available",
    "other", "others", "unknown", "unspecified", "not specified", "none", "null", "nan", "tbd",
    "see description", "as shown", "as picture", "default title",
)  # fmt: skip


def placeholder_test(more: Iterable[str] = ()) -> Callable[[str], bool]:
    """A test for placeholders. Marks alone, such as `--` or `?`, are placeholders too."""
    listed = {caseless(value) for value in (*PLACEHOLDERS, *more)}
    return lambda value: caseless(value) in listed or not value.strip(" -–—_.?/*'\"")
