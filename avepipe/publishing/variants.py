"""What a family's variants take from their parent, and which questions they share."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from avepipe.core.names import name_key
from avepipe.core.products import MODEL, PERSON, SELLER
from avepipe.publishing.precedence import Decision
from avepipe.text.keys import value_key
from avepipe.text.qualifiers import topics
from avepipe.text.texts import Text
from avepipe.text.tokens import find_spans, stands_free

Members = Mapping[str, Decision]  # of one attribute, by product


def within_family(
    family: str,
    parent: str | None,
    decisions: Mapping[str, Sequence[Decision]],
    titles: Mapping[str, str] | None = None,
) -> dict[str, list[Decision]]:
    """Apply inheritance. Values pass only from the parent down, never between siblings."""
    by_attribute: dict[str, dict[str, Decision]] = defaultdict(dict)
    for product, own_decisions in decisions.items():
        for decision in own_decisions:
            # To the rest of the family, a value that a person has confirmed is still the seller's.
            as_seen = decision._replace(source=SELLER) if decision.is_confirmed else decision
            by_attribute[name_key(decision.attribute)][product] = as_seen
    results: dict[str, list[Decision]] = {product: [] for product in decisions}
    for name, members in sorted(by_attribute.items()):
        parents = members.get(parent or "")
        chosen = _chosen_by_titles(parent or "", parents, titles or {})
        is_shared = not chosen and not _varies(name, parent, members, titles or {})
        for product in decisions:
            member = members.get(product)
            if is_shared:
                member = _asked_once(
                    _inherited(member, parents) if product != parent else member, family
                )
            elif product == parent and member and member.source not in (SELLER, PERSON):
                member = None  # no one value is the whole family's
            elif product in chosen and not (member and member.source):
                member = chosen[product]
            if member and member.is_confirmed and not member.is_inherited:
                member = member._replace(source=PERSON)
            if member:
                results[product].append(member)
    return results


def _varies(name: str, parent: str | None, members: Members, titles: Mapping[str, str]) -> bool:
    # A person's word on one variant takes nothing from the others.
    variants = {
        product: decision
        for product, decision in members.items()
        if product != parent and decision.source != PERSON
    }
    parents = members.get(parent or "")
    parents_values = _values(parents) if parents else frozenset()
    # What the parent's text says too, as in a shared description, is no variant's own word.
    shared = _stated(parents) if parents else frozenset()

    def has_its_own_word(product: str, decision: Decision) -> bool:
        if decision.source == SELLER or _values(decision) - shared:
            return True
        stated = [offer.value for offer in decision.suggested]
        in_title = _named_in(titles.get(product, ""), stated)
        return bool(set(in_title) - set(_named_in(titles.get(parent or "", ""), stated)))

    if parents and parents.source != PERSON and parents_values:
        others = (pair for pair in variants.items() if _values(pair[1]) != parents_values)
        if any(has_its_own_word(*pair) for pair in others):
            return True
    # A parent that lists several colours or sizes lists its variants'.
    is_choice = len(parents_values) > 1 and bool(topics(name) & {"colour", "size"})
    return is_choice or len(set(filter(None, map(_values, variants.values())))) > 1


def _values(decision: Decision) -> frozenset[str]:
    """What is published, or else what the text most likely says."""
    return _keys(decision.values, decision.normalized) or _stated(decision)


def _stated(decision: Decision) -> frozenset[str]:
    stated = [offer for offer in decision.suggested if offer.source == MODEL and offer.is_likely]
    return _keys([offer.value for offer in stated], [offer.normalized for offer in stated])


def _keys(values: Sequence[str], forms: Sequence[str | None]) -> frozenset[str]:
    return frozenset(value_key(form or value) for value, form in zip(values, forms, strict=True))


def _chosen_by_titles(
    parent: str, parents: Decision | None, titles: Mapping[str, str]
) -> dict[str, Decision]:
    """Give each variant the one of its parent's `64 GB` and `128 GB` that its title names."""
    if not parents or len(parents.values) < 2:
        return {}

    named = {product: _named_in(title, parents.values) for product, title in titles.items()}
    # `Cotton Tee` is still of cotton and elastane, but nothing is of two sizes at once.
    are_amounts = all(value[:1].isdigit() and "%" not in value for value in parents.values)
    return {
        product: parents._replace(
            values=[parents.values[n] for n in numbers],
            normalized=[parents.normalized[n] for n in numbers],
            filled=[parents.filled[n] for n in numbers if parents.filled],
            suggested=[],
            review=None,
            is_inherited=True,
        )
        for product, numbers in named.items()
        if 0 < len(numbers) < len(parents.values)
        and product != parent
        and (are_amounts or numbers != named.get(parent))
    }


def _named_in(title: str, values: Sequence[str]) -> list[int]:
    """The indexes of the values that the title names."""
    text = Text("title", title)
    spans = (find_spans(text.tokens, value) for value in values)
    return [n for n, places in enumerate(spans) if any(stands_free(text.words, s) for s in places)]


def _inherited(variants: Decision | None, parents: Decision | None) -> Decision | None:
    if not parents or not parents.source or (variants and variants.source in (SELLER, PERSON)):
        return variants
    if variants and variants.source and parents.source not in (SELLER, PERSON):
        return variants
    return parents._replace(suggested=parents.filled, review=None, is_inherited=True)


def _asked_once(decision: Decision | None, family: str) -> Decision | None:
    return decision and decision._replace(family=family)
