"""How a listing claims or denies a yes-no attribute, going by its name."""

from functools import cache

import regex

from avepipe.text.boundaries import Place
from avepipe.text.denials import Denial, is_denied, scopes_at
from avepipe.text.language import any_of, words

YES, NO = "Yes", "No"
# What a seller's cell or a named line may hold. Elsewhere in a listing these words say nothing.
ANSWERS = dict.fromkeys(words("affirmatives"), YES) | dict.fromkeys(words("negatives"), NO)

_FREE_OF = regex.compile(
    rf"""(?P<thing>.+?) \ ? (?:{"|".join(words("free"))})
    | {any_of("without")} \  (?P<thing>.+)""",
    regex.VERBOSE,
)
_PARTLY = regex.compile(rf"[ -]{any_of('partly')}", regex.IGNORECASE)
_PARTLY_WITHIN = regex.compile(any_of("partly"), regex.IGNORECASE)
_HEDGED = regex.compile(rf"(?r){any_of('hedges')}[ -]", regex.IGNORECASE)  # matches backwards
_ASKED = regex.compile(rf" ?\?(?!\s*{any_of('affirmatives')})", regex.IGNORECASE)
_CONTAINS = regex.compile(rf"{any_of('contains')} ", regex.IGNORECASE)
# `with sugar` ends there, and `with sugar alcohols` does not.
_GOES_ON = regex.compile(rf"[ -](?!{any_of('conjunctions', 'markers')})\p{{L}}", regex.IGNORECASE)


def claims(attribute: str) -> dict[str, str]:
    """The phrases that claim or deny a yes-no attribute, each with its answer."""
    name, thing = _claimed(attribute)
    if thing:
        affirming = [name, *_lacking(thing)]
        denying = [f"{word} {thing}" for word in words("contains")]
    else:
        affirming = [name]
        denying = _lacking(name)
    # Only those that end in `free` are negated: nobody writes `not without sugar`.
    adjectives = [
        phrase for phrase in affirming if phrase == name or phrase.startswith(f"{thing} ")
    ]
    denying += [f"{word} {phrase}" for word in words("negations") for phrase in adjectives]
    head, _, last = name.rpartition(" ")
    denying += [f"{head} {word} {last}" for word in words("negations") if head]  # `not included`
    return dict.fromkeys(denying, NO) | dict.fromkeys(affirming, YES)


def absent_thing(attribute: str) -> str | None:
    """What the attribute says is absent: `gluten`, for Gluten free."""
    return _claimed(attribute)[1]


def listed_as_absent(text: str, start: int) -> Place | None:
    """The place of all of `Gluten and Dairy Free`, from the place of one thing in it."""
    around = scopes_at(text, start)
    if [scope.denial for scope in around] != [Denial.ABSENT]:
        return None
    phrase = around[0].phrase
    is_meant = is_claimed(text, phrase) and not _PARTLY_WITHIN.search(text, *phrase)
    return phrase if is_meant else None


def claims_absence(value: str, attribute: str) -> bool:
    """Whether a value is such a list, with the attribute's thing in it."""
    thing = absent_thing(attribute)
    match = thing and regex.search(rf"\b{regex.escape(thing)}", value, regex.IGNORECASE)
    return bool(match and listed_as_absent(value, match.start()))


def is_claimed(text: str, place: Place) -> bool:
    """Whether the text means the claim here. `No Sugar Added` does not claim `No Sugar`."""
    if is_denied(text, place) or _HEDGED.match(text, max(place[0] - 20, 0), place[0]):
        return False
    if _ASKED.match(text, place[1]):
        return False
    if _CONTAINS.match(text, place[0]):
        return not _GOES_ON.match(text, place[1])
    return not _PARTLY.match(text, place[1])


@cache
def _claimed(attribute: str) -> tuple[str, str | None]:
    """The attribute's name as a listing has it, and the thing that it says is absent, if any."""
    name = " ".join(regex.findall(r"[^\W_]+", attribute.lower()))
    name = regex.sub(rf"^(is|has|{any_of('contains')}) ", "", name)
    match = _FREE_OF.fullmatch(name)
    return name, match["thing"] if match else None


def _lacking(thing: str) -> list[str]:
    after = [f"{thing} {word}" for word in words("free")]
    return after + [f"{word} {thing}" for word in words("without")]
