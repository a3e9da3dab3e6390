"""Turns a comparison of size or weight round, so that the models can be asked it every way.

Asked one way, they answer by the word "bigger" or "smaller" more than by what is compared. That
bias cancels between opposite wordings.
"""

import re

from app.oracle.embedded.claims import Claim
from app.oracle.embedded.models import Arbiter

_CONVERSE = {
    "bigger": "smaller",
    "larger": "smaller",
    "smaller": "bigger",
    "taller": "shorter",
    "longer": "shorter",
    "shorter": "longer",
    "heavier": "lighter",
    "lighter": "heavier",
    "more": "less",
    "less": "more",
}
_OF_WEIGHT = {"more": "heavier", "less": "lighter"}
_COMPARISON = re.compile(
    r"(?:\w+ly )?(?:is (?:\w+ly )?(?!more|less)|weighs )"
    rf"(?P<way>{'|'.join(_CONVERSE)})(?: in size)? than (?P<other>(?:(?! and | but | than ).)+)\."
)
_MEASURE = re.compile(
    r"\b(?:weigh\w*|height|length|diameter|size|\w*(?:met(?:er|re)|gram)s?|[ckm]?m|kg|feet|inches"
    r"|tonnes|tons|pounds|(?:big+|larg|small|tall|heav[yi]|tin[yi])(?:e|er|est)?|huge)\b"
)


def tells_size(text: str) -> bool:
    return bool(_MEASURE.search(text))


def converse(claim: Claim, name: str) -> Claim | None:
    """From "is smaller than a car" to "is bigger than a car", if exactly one of them must hold."""
    whole, *sides = claim.statements
    found = _COMPARISON.fullmatch(whole, len(name) + 1)
    if sides or not found or not whole.lower().startswith(f"{name.lower()} "):
        return None
    if name.lower().rpartition(" ")[2] in re.findall(r"\w+", found["other"].lower()):
        return None  # nothing is bigger or smaller than itself
    way, turned = rf"\b{found['way']}(?=(?: in size)? than )", _CONVERSE[found["way"]]
    question = re.sub(way, turned, claim.question, count=1)
    return Claim((re.sub(way, turned, whole, count=1),), question, claim.negated)


def order_lean(arbiter: Arbiter, claim: Claim, name: str) -> float:
    """With no notes, how much the arbiter prefers "A is bigger than B" to "B is bigger than A"."""
    found = _COMPARISON.fullmatch(claim.statements[0], len(name) + 1)
    assert found, "only for a claim that has a converse"
    way, other = _OF_WEIGHT.get(found["way"], found["way"]), found["other"]
    asked, swapped = (f"Is {a} {way} than {b}?" for a, b in ((name, other), (other, name)))
    return arbiter.lean("", asked) - arbiter.lean("", swapped)
