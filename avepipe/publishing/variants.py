"""What a family's variants take from their parent, and which questions they share."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from avepipe.core.names import name_key
from avepipe.core.products import MODEL, PERSON, SELLER
from avepipe.publishing.precedence import Decision
from avepipe.text.keys import value_key

# Where a parent lists several of these, they are its variants', and not each one's.
_CHOSEN = re.compile(r"colou?r|size|length|width|farbe|gr[öo](ß|ss)e|couleur|taille|talla")

Members = Mapping[str, Decision]  # of one attribute, by product


def within_family(
    family: str, parent: str | None, decisions: Mapping[str, Sequence[Decision]]
) -> dict[str, list[Decision]]:
    """Values pass only from the parent down, so that no variant's reaches its siblings."""
    by_attribute: dict[str, dict[str, Decision]] = defaultdict(dict)
    for product, some in decisions.items():
        for decision in some:
            by_attribute[name_key(decision.attribute)][product] = decision
    results: dict[str, list[Decision]] = {product: [] for product in decisions}
    for name, members in sorted(by_attribute.items()):
        is_shared = not _varies(name, parent, members)
        for product in decisions:
            own, parents = members.get(product), members.get(parent or "")
            if is_shared:
                own = _asked_once(_inherited(own, parents) if product != parent else own, family)
            elif product == parent and own and own.source not in (SELLER, PERSON):
                own = None  # no one value is the whole family's
            results[product] += [own] if own else []
    return results


def _varies(name: str, parent: str | None, members: Members) -> bool:
    def said(decision: Decision) -> frozenset[str]:
        stated = (s.value for s in decision.suggested if s.source == MODEL and s.is_likely)
        return frozenset(map(value_key, decision.values or stated))

    # A person's word on one variant takes nothing from the others.
    own = [each for product, each in members.items() if product != parent and each.source != PERSON]
    parents = said(members[parent]) if parent and parent in members else frozenset()
    distinct = set(filter(None, map(said, own)))
    if _CHOSEN.search(name) or any(d.source == SELLER and said(d) != parents for d in own):
        return len(parents) > 1 or len(distinct | ({parents} if parents else set())) > 1
    return len(distinct) > 1


def _inherited(own: Decision | None, parents: Decision | None) -> Decision | None:
    if not parents or not parents.source or (own and own.source in (SELLER, PERSON)):
        return own
    if own and own.source and parents.source not in (SELLER, PERSON):
        return own
    return parents._replace(suggested=parents.filled, review=None, is_inherited=True)


def _asked_once(decision: Decision | None, family: str) -> Decision | None:
    return decision and decision._replace(family=family)
