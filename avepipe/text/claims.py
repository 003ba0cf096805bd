"""How a listing claims or denies a yes-no attribute, going by its name. In English."""

import re

YES, NO = "Yes", "No"
# What a seller's cell may hold. In a listing's text these words say nothing.
ANSWERS = dict.fromkeys(["yes", "y", "true", "1", "ja", "oui", "sí", "si"], YES)
ANSWERS |= dict.fromkeys(["no", "n", "false", "0", "nein", "non"], NO)
_NOT = (
    "not",
    "non",
    "never",
    "isn't",
    "aren't",
    "not fully",
    "not completely",
    "not 100%",
    "not a",
)


def claims(attribute: str) -> dict[str, str]:
    """Phrases, each with the answer that it gives."""
    name = " ".join(re.findall(r"[^\W_]+", attribute.lower()))
    name = re.sub(r"^(is|has|with|contains) ", "", name)
    phrases = {name: YES} | {f"{word} {name}": NO for word in _NOT}
    if thing := re.fullmatch(r"(.+?) ?free", name):
        phrases |= {
            f"{w} {thing[1]}": YES for w in ("no", "zero", "without", "free of", "free from")
        }
        phrases |= {f"{word} {thing[1]}": NO for word in ("contains", "containing", "with")}
    else:
        phrases |= {f"{name} free": NO, f"no {name}": NO, f"without {name}": NO}
    return phrases
