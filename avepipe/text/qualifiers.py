"""Words that reverse a value: `Faux Leather`, `Not Decaf`, `Oral-B Compatible`. In English."""

from functools import cache

import regex

from avepipe.text.boundaries import IsKnown, Place

_REACH = 100  # characters before a value


def _words(pattern: str) -> regex.Pattern[str]:
    return regex.compile(pattern, regex.VERBOSE | regex.IGNORECASE)


# What an attribute is about, by its name.
_TOPICS = {
    "maker": r"brand|manufacturer|maker|vendor|\bmake\b|marke\b|marque|marca",
    "product": r"model|series|\bline\b",
    "taste": r"flavou?r|scent|fragrance|aroma|taste|ingredient",
    "material": r"material|fabric|fib(?:er|re)|upper$|lining$|sole$|metal|gem|stone",
    "compatibility": r"compatib|\bfit(?:s|ment)\b|\bfor\b|suitab|works|replaces|vehicle",
    "absence": r"free|without|allerg",
}

_IMITATED = _words(r"(?:leather|suede|nubuck|fur|shearling|wool|silk|cashmere|down|pearl)s?$")
_FAKE = r"faux|imitation|fake|artificial|simulated|vegan|synthetic|man[\s-]?made|pu"
_WORD = r"[\w'’®™.-]+"
_NEXT = r"[\s®™-]*"

# These end where the value starts. `(?r)` matches from there backwards.
_FAKE_BEFORE = _words(rf"(?r)\b(?:{_FAKE})[\s-]+")
_FAKE_NEARBY = _words(rf"(?r)\b(?:{_FAKE})[\s-]+(?!leather|suede|upper|sole|lining)\w+[\s-]+")
_DENIED = _words(
    r"""(?r) \b(?:
        (?: non | not:? | no | never | \w+n['’]t | no\slonger ) [\s-]+ (?: \w+\s n?or \s )?
        | (?: without | w/o | w/out ) \s+ (?: \w+ \s (?:n?or|and|&) \s )?
        | free \s (?:of|from) :? \s+ (?: \w+ (?: ,?\s(?:n?or|and|&)\s | ,\s? | / ) ){0,6}
    ) (?: (?:an?|any|added|artificial|real|genuine) \s )? ["“'‘]?"""
)
_MADE_FOR = _words(
    rf"""(?r) \b(?:
        (?: compatible(?:\s(?:with|for|to)|\sw/|:) | compatible(?=\s(?!with|for|to))
          | fits | fit\sfor | (?:works?|use)\s(?:with|in) | replaces | replacements?\s(?:for|of)
          | (?:compares?d?|comparable|similar|alternative|equivalent)\sto | inspired\sby
          | (?:version|impression|dupe)\s(?:of|for) | generic\sfor | smells\slike
        ) :? \s* (?: (?!by\s){_WORD} (?:\s?[/&,]\s?|\s) ){{0,6}}
        | (?: for | (?<=^|[,(-]\s|\(|to\s)fit | like | imitation | fake | replica ) \s+
          (?: (?:the|all|most|your) \s )?
          (?: {_WORD} (?:\s{_WORD})? (?:\s?/\s?|\sor\s) )?
    )"""
)
_DENIAL = _words(r"^(?:non|not|no|without|w/o)[\s-] | [\s-]free$")
_OTHER_MAKER = _words(r"^(?:for|fits|compatible|compare\sto)\s | [\s-](?:compatible|style)$")
_UNSCENTED = _words(r"fragrance|scent|perfume|odou?r|flavou?r")

# These start where the value ends.
_FREE = _words(
    r"""[\s-]+ free\b
    (?! [\s-]+(?:ship\w*|delivery|gift|size|range|standing) | \s(?:&|and)\s(?:clear|gentle) )"""
)
_FREE_OF_BOTH = _words(r"\s?(?:&|and|/)\s?\w+[\s-]free\b")
_LOOKALIKE = _words(r"[\s-]+(?:look|like|effect|feel|tone|plated|alternative|substitute)\b")
_FITS_IT = _words(
    rf"""{_NEXT} (?: (?P<more>{_WORD})[\s-] )? compatible \b (?! \s(?:with|for|to|w/) | : )
    | {_NEXT} (?: inspired | alternative | equivalent | dupe | replica | like ) \b"""
)
_IN_ITS_STYLE = _words(rf"{_NEXT}(?:style|type)\b")


def as_meant(text: str, place: Place, attribute: str, is_known: IsKnown) -> Place | None:
    """The value's place with the word that qualifies it, or None if the text denies the value."""
    start, end = place
    value = text[start:end]

    def follows(pattern: regex.Pattern[str]) -> regex.Match[str] | None:
        return pattern.match(text, max(start - _REACH, 0), start)

    about = topics(attribute)
    if about & {"compatibility", "absence"}:
        return place
    if value[0].isalpha() and follows(_DENIED):
        return None
    if "maker" in about and (
        _IN_ITS_STYLE.match(text, end) or (_OTHER_MAKER.search(value) and not is_known(value))
    ):
        return None
    if about & {"maker", "product"}:
        return None if follows(_MADE_FOR) or _fits_it(text, place, is_known) else place
    if value[-1].isalpha() and _FREE.match(text, end):
        return None
    if "taste" in about and (
        _FREE_OF_BOTH.match(text, end) or (_DENIAL.search(value) and not _UNSCENTED.search(value))
    ):
        return None
    if "material" in about or _IMITATED.search(value):
        if fake := follows(_FAKE_BEFORE):
            return fake.start(), end
        if lookalike := _LOOKALIKE.match(text, end):
            return start, lookalike.end()
        if _IMITATED.search(value) and follows(_FAKE_NEARBY):
            return None
    return place


@cache
def topics(attribute: str) -> set[str]:
    name = attribute.lower().replace("_", " ")
    return {topic for topic, words in _TOPICS.items() if regex.search(words, name)}


def _fits_it(text: str, place: Place, is_known: IsKnown) -> bool:
    """`Philips Sonicare Compatible` is no Philips, but `Peet's Nespresso Compatible` is Peet's."""
    if not (match := _FITS_IT.match(text, place[1])):
        return False
    more = match["more"]
    return not more or not is_known(more) or is_known(text[place[0] : match.end("more")])
