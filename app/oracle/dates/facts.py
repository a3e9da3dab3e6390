"""Reads the dates that are surely the subject's own from its documents."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, reduce
from typing import Literal

from app.oracle.dates.spans import CIRCA, FOREVER, ROUGH_DATE, Span, read_rough_date, with_era_of
from app.oracle.names import is_listed, words
from retrieval.documents import Document, Passage
from retrieval.passages import CACHED_DOCUMENTS, split
from subjects.subject import Subject

TOP_OF_ARTICLE = 5000  # characters, within which a lead or an infobox is the subject's own

Event = Literal["born", "died", "alive", "dead", "debut", "created", "built", "published"]
VERBS: dict[Event, str] = {
    "born": r"born",
    "died": r"died?|pass(?:ed)? away",
    "debut": r"(?:first|originally) appear(?:ed)?|debut(?:ed)?|(?:first )?introduced",
    "created": r"(?:first )?(?:created|invented|founded|established)",
    "built": r"built|constructed|completed",
    "published": r"(?:first |originally )?(?:published|released)",
}
_LABELS: dict[Event, str] = {"born": "born", "died": "died", "debut": "first appearance|first game"}
_STATES: dict[Event, str] = {
    "alive": r"is (?:still )?(?:alive|living)(?: today)?(?:\.| and )|is a living person",
    "dead": r"is (?:dead|deceased|no longer alive)\b|died\b",
}
_OF_A_LIFE = {"born", "died", "alive", "dead"}
_ANY_DAY = Span(-FOREVER, FOREVER)
_FACT_SHEETS = ("description", "dossier", "wikidata")  # where "he" can be nobody else
# Between a verb and its date there may stand a place or a title, but no other clause.
_WHEN = re.compile(
    r"( (?:in|at|near) (?:(?!, [a-z]|\b(?:and|but|wh\w+|that|[a-z]+ed)\b)[^\d;]){1,60}?,?)?"
    rf" (?:on |in |(?={CIRCA}))(?:the (?:early |late )?)?({ROUGH_DATE})"
    r"(?=[.,;:]|$| (?:in|at|on|and|as|to|of|near|by|from|aged)\b| \()"
)
_LEAD = re.compile(
    r"^(?P<name>[^\n()]{2,100})\((?P<bracket>(?:[^()\n]|\([^()\n]{0,80}\)){4,500})\)"
    r"(?P<aside>[^\n]{0,250}?) (?P<tense>is|was) [^\n.]{0,200}\.?",
    re.M,
)
_LIFESPAN = re.compile(rf"(?:^|[;,] )({ROUGH_DATE}) ?[-–—] ?({ROUGH_DATE})$")


@dataclass(frozen=True)
class Fact:
    event: Event
    days: Span
    text: str  # the date as the source has it
    passage: Passage
    in_words: bool = True  # and not only as "(1879-1955)", which a war has too


Facts = Mapping[Event, Fact]


def read_facts(subject: Subject, documents: Sequence[Document], *, as_a_person: bool) -> Facts:
    """`as_a_person` says that the question takes the subject for one."""
    # A fetched source is the better citation, so it comes first.
    ordered = sorted(documents, key=lambda document: document.fetched_at is None)
    found = [fact for document in ordered for fact in _read(subject, document)]
    events = {fact.event for fact in found}
    if not any(fact.event == "born" and (fact.in_words or as_a_person) for fact in found):
        events -= _OF_A_LIFE
    elif "debut" not in events:
        events &= _OF_A_LIFE  # of someone, "X was released" tells of other things
    return {event: _reconciled([f for f in found if f.event == event]) for event in events}


def _reconciled(facts: list[Fact]) -> Fact:
    """The most precise value, widened to take in every source that disagrees or has doubts."""
    kept = [
        fact
        for fact in facts
        if re.search(rf"{CIRCA}| or |/", fact.text)
        or not any(fact.days != other.days and fact.days.covers(other.days) for other in facts)
    ]
    return replace(kept[0], days=reduce(Span.joined, (fact.days for fact in kept)))


@lru_cache(CACHED_DOCUMENTS)
def _read(subject: Subject, document: Document) -> tuple[Fact, ...]:
    if document.kind in _FACT_SHEETS:
        return (*_lead(subject, document), *_sentences(subject, document))
    titled = is_listed(subject, re.split(r" \(| [-–|] ", document.title)[0])
    if not titled and document.kind != "reference":
        return ()
    # An article tells of its subject first, and later of relatives and namesakes.
    first: dict[Event, Fact] = {}
    for fact in (f for read in (_lead, _infobox, _sentences) for f in read(subject, document)):
        if fact.event != "died" or "alive" not in first:
            first.setdefault(fact.event, fact)
    return tuple(first.values())


def _dated(event: Event, text: str, passage: Passage) -> Iterator[Fact]:
    if days := read_rough_date(text):
        yield Fact(event, days, text, passage)


def _lead(subject: Subject, document: Document) -> Iterator[Fact]:
    """From "X (14 March 1879 - 18 April 1955) was" and "X (born 1947) is"."""
    lead = _LEAD.search(document.text[:TOP_OF_ARTICLE])
    if not lead or re.search(r"['’]s |\b(?:is|was|by|of)\b.* ", lead["name"].rstrip()):
        return
    called = set(words(f"{lead['name']} {lead['aside']}"))
    if not any(set(words(name)) <= called for name in subject.names):
        return
    passage, bracket = Passage(document, *lead.span()), " ".join(lead["bracket"].split())
    if lead["tense"] == "is" and (born := re.search(rf"\bborn\D{{1,80}}?({ROUGH_DATE})$", bracket)):
        yield from _dated("born", born[1], passage)
        yield Fact("alive", _ANY_DAY, "", passage)
    elif life := _LIFESPAN.search(bracket):
        start = _dated("born", with_era_of(life[1], life[2]), passage)
        yield from (replace(fact, in_words=False) for fact in start)
        yield from _dated("died", life[2], passage)


def _infobox(subject: Subject, document: Document) -> Iterator[Fact]:
    """From "Born: 14 March 1879", if it is the only such row or stands under the subject's name."""
    for event, label in _LABELS.items():
        rows = list(re.finditer(rf"(?im)^(.*)\n((?:{label}): (.{{1,300}}))$", document.text))
        for row in (row for row in rows if len(rows) == 1 or is_listed(subject, row[1])):
            if value := re.search(rf"(?<![\w#/]){ROUGH_DATE}", row[3]):
                yield from _dated(event, value[0], Passage(document, *row.span(2)))


def _sentences(subject: Subject, document: Document) -> Iterator[Fact]:
    """From "X was born in Ulm on 14 March 1879", where X is the subject's whole name."""
    sheet = document.kind in _FACT_SHEETS
    names = [*map(re.escape, subject.names), *["he", "she", "it"] * sheet]
    opening = re.compile(rf"(?:the |an? )?(?:{'|'.join(names)}) ", re.I)
    for passage in split(document):
        if not (named := opening.match(passage.text)):
            continue
        told = passage.text[named.end() :]
        for state, pattern in _STATES.items():
            if sheet and re.match(pattern, told):
                yield Fact(state, _ANY_DAY, "", passage)
        for event, verbs in VERBS.items():
            # "X founded" and "X introduced" tell of other things.
            verb = re.match(rf"(?:was |were |(?=died|debut|\w+ appeared))(?:{verbs})", told)
            when = verb and _WHEN.match(told, verb.end())
            # In an article, "first appeared in films" is not the first appearance of all.
            if when and (sheet or not when[1] or event in ("born", "died")):
                yield from _dated(event, when[2], passage)
