"""Compares the subject's dates with a question's, only if every word of it is understood.

Models slip at arithmetic. Whatever else a question asks of a life, they answer as well as code.
"""

import re
from collections.abc import Sequence
from datetime import date

from app.oracle.dates.facts import VERBS, Event, Fact, Facts, read_facts
from app.oracle.dates.periods import Period, read_ages, read_period
from app.oracle.dates.spans import YEAR, Span, day_number
from app.oracle.rulings import Ruling
from retrieval.documents import Document
from subjects.subject import Subject

LONGEST_QUESTION = 200  # a longer one always says more than can be computed
OLDEST_AGE = 125

# Where an event's own date is missing or too rough: another, and the years by which it may lag.
_DATED_BY: dict[Event, dict[Event, int]] = {
    "created": {"debut": 3, "published": 3, "built": 0},
    "published": {"debut": 0},
    "debut": {"published": 0},
}
_QUESTION = re.compile(
    r"(?:(?P<verb>is|are|was|were|did|has) (?:he or she|he|she|it|they|you"
    r"|(?:this|the|your) (?:person|individual|man|woman|figure|character|subject|thing|object)) )?"
    r"(?P<rest>[^()]+?)(?: \((?:i\.e\.,? |that is,? |roughly )?(?P<gloss>[^()]+)\))?"
)
_OF_A_PERSON = re.compile(r"\b(?:he|she|person|individual|man|woman|born)\b")
_ERA = r"(?:in|during|from) [a-z ]*(?:times|era|period|ages|antiquity)"


def compute(subject: Subject, question: str, pages: Sequence[Document], day: date) -> Ruling | None:
    text = re.sub("[‐-―]", "-", " ".join(question.lower().split())).rstrip("?!. ")
    if len(text) > LONGEST_QUESTION or not (asked := _QUESTION.fullmatch(text)):
        return None
    facts = read_facts(subject, pages, as_a_person=bool(_OF_A_PERSON.search(text)))
    today = day_number(day)
    verb, rest, gloss = asked["verb"] or "is", asked["rest"], asked["gloss"]
    if not gloss:
        return _clause(verb, rest, facts, today)
    # A bracket may define a vague era, or restate a date; then both readings must agree.
    head = re.split(rf" ?\b(?:{_ERA}$|(?:in|during|before|after|between)\b)", rest)[0]
    glossed = (_clause(verb, f"{head} {word}{gloss}", facts, today) for word in ("", "in "))
    defined = next(filter(None, glossed), None)
    if re.fullmatch(_ERA, rest.removeprefix(head).strip()):
        return defined
    plain = _clause(verb, rest, facts, today)
    return plain if plain and defined and plain.answer == defined.answer else None


def _clause(verb: str, text: str, facts: Facts, today: int) -> Ruling | None:
    life = _life(facts, today)
    if life and (aged := _aged(verb, text, *life)):
        return aged
    for space in re.finditer(" ", text):
        if period := read_period(text[space.end() :]):
            asked = text[: space.start()]
            return _happened(asked, period, text, facts) or (
                life and _lived(asked, period, text, *life)
            )
    return None


def _life(facts: Facts, today: int) -> tuple[Fact, Fact] | None:
    """Its start, and its end or today. A source that knows of a death is the newer one."""
    born, died, alive = facts.get("born"), facts.get("died"), facts.get("alive")
    if born and died:
        return (born, died) if born.days.first <= died.days.last else None
    if born and alive and "dead" not in facts and 0 <= today - born.days.last < OLDEST_AGE * YEAR:
        return born, Fact("alive", Span(today, today), "today", alive.passage)
    return None


def _happened(asked: str, period: Period, text: str, facts: Facts) -> Ruling | None:
    for event in (event for event, verbs in VERBS.items() if re.fullmatch(verbs, asked)):
        for source, lag in {event: 0, **_DATED_BY.get(event, {})}.items():
            if fact := facts.get(source):
                holds = period.holds(Span(fact.days.first - lag * YEAR, fact.days.last))
                if holds is not None:
                    return _ruling(holds, text, fact)
    return None


def _aged(verb: str, text: str, born: Fact, end: Fact) -> Ruling | None:
    if reached := re.fullmatch(r"lived? (?:to be |to |(?=past ))(.+)", text):
        ages = read_ages(f"at least {reached[1]}") or read_ages(reached[1])
    elif end.event == "alive":
        ages = read_ages(text) if verb in ("is", "are") else None
    else:
        at_death = re.fullmatch(r"died? (.+)|(.+) when (?:he|she|they) died", text)
        ages = read_ages(at_death[1] or at_death[2]) if at_death else None
    least, most = end.days.first - born.days.last, end.days.last - born.days.first
    return _ruling(ages.holds(Span(least // YEAR, most // YEAR)) if ages else None, text, born, end)


def _lived(asked: str, period: Period, text: str, born: Fact, end: Fact) -> Ruling | None:
    if not re.fullmatch(r"(?:still )?(?:lived?|alive|living)", asked):
        return None
    if period.narrow.shared(Span(born.days.last, end.days.first)):
        return _ruling(True, text, born, end)
    possibly = period.wide.shared(born.days.joined(end.days))
    return None if possibly else _ruling(False, text, born, end)


def _ruling(holds: bool | None, asked: str, *facts: Fact) -> Ruling | None:
    if holds is None:
        return None
    told = ", ".join(f"{fact.event} {fact.text}".strip() for fact in facts).removesuffix(".")
    reason = f'Computed: {told}, so "{asked}" is {"true" if holds else "false"}.'
    excerpts = tuple(dict.fromkeys(fact.passage for fact in facts))
    return Ruling("YES" if holds else "NO", reason, basis="evidence", excerpts=excerpts)
