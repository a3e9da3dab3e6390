"""Reads the dates that are surely the subject's own from its documents."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, reduce
from typing import Literal

from app.oracle.categories import is_real_person, is_unreal
from app.oracle.dates.dates import (
    CIRCA,
    DATE,
    FOREVER,
    ROUGH_DATE,
    Span,
    read_rough_date,
    with_era_of,
)
from app.oracle.dates.deeds import Deed, read_dated_deed
from app.oracle.names import fallback_verdict, names_of, words
from retrieval.documents import Document, Passage
from retrieval.passages import split
from subjects.subject import Subject

DOCUMENTS_REMEMBERED = 256
# How far into an article its own infobox reaches, and how far "he" is the subject; in characters.
TOP_OF_ARTICLE = 5000
LEAD_OF_ARTICLE = 1500
MOST_ROWS = 100  # with one label, in one document

Event = Literal[
    "born", "died", "alive", "dead", "debut", "created", "founded", "built", "published", "did"
]

VERBS: dict[Event, str] = {
    "born": r"born",
    "died": r"died?|pass(?:ed)? away",
    "debut": r"(?:first|originally) appear(?:ed)?|debut(?:ed)?|(?:first |originally )?introduced"
    r"|ma[dk]e (?:his|her|its|their) (?:debut|first appearance)",
    "created": r"(?:first |originally )?(?:created|(?:discovered or )?invented)",
    "founded": r"founded|established",
    "built": r"built|constructed|completed",
    "published": r"(?:first |originally )?(?:published|released)",
}
_LABELS: dict[Event, str] = {
    "born": r"born|date of birth|birth date",
    "died": r"died|date of death|death date",
    "debut": r"first appearance|first game|debut",
    "created": r"invented",
    "founded": r"founded|established",
    "built": r"built",
    "published": r"published|publication date|release date|released",
}
_ANY_DAY = Span(-FOREVER, FOREVER)
# These hold statements about the subject alone, so that "he" can be nobody else.
_FACT_SHEETS = ("description", "dossier", "wikidata")

_VERB = "|".join(f"(?P<{event}>{verb})" for event, verb in VERBS.items())
_STATEMENT = re.compile(
    rf"(?:was |were )?(?:{_VERB})\b ?"
    r"|(?:(?P<alive>is (?:still )?(?:alive|living)(?: today)?|is a living person|has not died)"
    r"|(?P<dead>is (?:dead|deceased|(?:not|no longer) (?:alive|living))))(?:\.| and )",
    re.I,
)
_WHEN = re.compile(
    rf"(?:(?:^| )(?:on|in|during|between|(?={CIRCA}))|^) ?"
    r"(?:the )?(?:year |(?:early|mid|late)[ -])?"
    rf"((?<=between ){DATE} and {DATE}|{ROUGH_DATE})"
    r"(?=[.,;:)\[]|$| (?:in|at|on|and|as|to|of|under|near|by|from|after|aged|with)\b| \()",
    re.I,
)
_WORK_OF_YEAR = re.compile(r"(?: in the |\()(\d{4})[ )]")
# What follows one of these may be the date of something else.
_ANOTHER_CLAUSE = re.compile(
    r"(?<!#)\b\d|;|\b(?:when|who\w*|wh(?:ich|ere|ile)|that|after|before|until|since|but|and"
    r"|years?|not|never|\w+ed|built|born|as|again)\b"
)
_LEAD = re.compile(
    r"^(?P<name>[^\n()]{2,100})\((?P<bracket>(?:[^()\n]|\([^()\n]{0,80}\)){4,500})\)"
    r"(?P<aside>[^\n]{0,250}?) (?P<tense>is|was) [^\n.]{0,200}\.?",
    re.M,
)
_LIFESPAN = re.compile(
    rf"(?<![\w/])(?<! or )({ROUGH_DATE}|(?:{CIRCA})?\d\d?)(?:,[^\d;–—]{{1,60}}?)?"
    rf" ?[-–—] ?({ROUGH_DATE})",
    re.I,
)
_NOT_A_LIFESPAN = re.compile(r"\b(?:r\.|fl\.|reign|floruit|active|died)")
_BORN = re.compile(rf"\b(?:born|b\.)[^\d]{{1,80}}?({ROUGH_DATE})\s*$", re.I)
_NOTES = re.compile(r"\[[^\[\]]{0,80}\]")


@dataclass(frozen=True)
class Fact:
    event: Event
    days: Span
    text: str  # the date as the source has it
    passage: Passage
    deed: Deed | None = None  # what the subject "did"


@dataclass(frozen=True)
class Facts:
    by_event: dict[Event, Fact]
    deeds: tuple[Fact, ...]
    mortal: bool  # a real being, of whom "alive" and "how old" are matters of dates
    category: str


def read_facts(subject: Subject, documents: Sequence[Document]) -> Facts:
    # A fetched source is the better citation, so it comes first.
    ordered = sorted(documents, key=lambda document: document.fetched_at is None)
    found = [fact for document in ordered for fact in _read(subject, document)]
    by_event = {
        event: _reconciled([fact for fact in found if fact.event == event])
        for event in {fact.event for fact in found} - {"did"}
    }
    mortal = is_real_person(subject) or ("born" in by_event and not is_unreal(subject))
    return Facts(by_event, tuple(fact for fact in found if fact.deed), mortal, subject.category)


def _reconciled(facts: list[Fact]) -> Fact:
    """The most precise value, widened to take in every source that disagrees or has doubts."""
    if facts[0].event == "debut":  # a later one is a debut in another medium
        earliest = min(fact.days.last for fact in facts)
        facts = [fact for fact in facts if fact.days.first <= earliest]
    kept = [
        fact
        for fact in facts
        if re.search(rf"{CIRCA}| or | and |/", fact.text)
        or not any(fact.days != other.days and fact.days.covers(other.days) for other in facts)
    ]
    return replace(kept[0], days=reduce(Span.joined, (fact.days for fact in kept)))


@lru_cache(DOCUMENTS_REMEMBERED)
def _read(subject: Subject, document: Document) -> tuple[Fact, ...]:
    if document.kind in _FACT_SHEETS:
        readers = (_lead, _sentences, _deeds)
        return tuple(fact for reader in readers for fact in reader(subject, document))
    if not _is_titled(subject, document) and document.kind != "reference":
        return ()
    # An article tells of its subject first, and later of relatives and namesakes.
    first: dict[Event, Fact] = {}
    for reader in (_lead, _infobox, _sentences):
        for fact in reader(subject, document):
            if fact.event != "died" or "alive" not in first:
                first.setdefault(fact.event, fact)
    return (*first.values(), *_deeds(subject, document))


def _is_titled(subject: Subject, document: Document) -> bool:
    return fallback_verdict(subject, re.split(r" \(| [-–|] ", document.title)[0])


def _dated(event: Event, text: str, passage: Passage) -> Iterator[Fact]:
    if days := read_rough_date(text):
        yield Fact(event, days, text, passage)


def _lead(subject: Subject, document: Document) -> Iterator[Fact]:
    """From "X (14 March 1879 - 18 April 1955) was" and "X (born 1947) is"."""
    names = [set(words(name)) for name in names_of(subject)]
    surname = words(subject.name)[-1:]
    for lead in _LEAD.finditer(document.text[:TOP_OF_ARTICLE]):
        called = words(lead["name"])
        named = any(name <= {*called, *words(lead["aside"])} for name in names)
        # The article on Bill Clinton opens with "William Jefferson Clinton".
        if not named and not (_is_titled(subject, document) and called[-1:] == surname):
            continue
        if re.search(r"['’]s |\b(?:is|was|by|son|daughter|wife|father|mother)\b", lead["name"]):
            continue
        passage = Passage(document, lead.start(), lead.end())
        bracket = " ".join(_NOTES.sub("", lead["bracket"]).split())
        if lead["tense"] == "is" and (born := _BORN.search(bracket)):
            yield from _dated("born", born[1], passage)
            yield Fact("alive", _ANY_DAY, "", passage)
            return
        # A war and a state have such a bracket too, and so has a reign.
        life = _LIFESPAN.search(bracket) if is_real_person(subject) else None
        if life and not _NOT_A_LIFESPAN.search(bracket):
            yield from _dated("born", with_era_of(life[1], life[2]), passage)
            yield from _dated("died", life[2], passage)
            return


def _infobox(subject: Subject, document: Document) -> Iterator[Fact]:
    """From "Born: 14 March 1879", at the top of the article or under the subject's name."""
    text = document.text
    opening = set(words(f"{document.title} {text[:300]}"))
    on_subject = _is_titled(subject, document) or any(
        set(words(name)) <= opening for name in names_of(subject)
    )
    for event, label in _LABELS.items():
        rows = list(re.finditer(rf"^(?:{label}): ?([^\n]{{1,300}})$", text, re.I | re.M))
        # A biography's one infobox may have been moved to its end.
        sole = len(rows) == 1 and event in ("born", "died") and is_real_person(subject)
        for row in rows[:MOST_ROWS]:
            heading = text[max(0, row.start() - 200) : row.start()].strip().rpartition("\n")[2]
            own = on_subject and (sole or row.start() < TOP_OF_ARTICLE)
            value = re.search(rf"(?<![\w#]){ROUGH_DATE}", " ".join(row[1].split()), re.I)
            if value and (own or fallback_verdict(subject, heading)):
                passage = Passage(document, row.start(), row.end())
                yield from _dated(event, value[0], passage)
                if event == "born" and re.search(r"\(age\s\d", row[1]):
                    yield Fact("alive", _ANY_DAY, "", passage)


def _sentences(subject: Subject, document: Document) -> Iterator[Fact]:
    """From "X was born in Ulm on 14 March 1879", where X is the subject and nothing more."""
    sheet = document.kind in _FACT_SHEETS
    for passage, text in _predicates(subject, document, pronouns_until=FOREVER if sheet else 0):
        if not (found := _STATEMENT.match(text)):
            continue
        event = next(event for event in (*VERBS, "alive", "dead") if found[event])
        rest = text[found.end() :]
        if sheet and event in ("alive", "dead", "died"):
            yield Fact("alive" if event == "alive" else "dead", _ANY_DAY, "", passage)
        if event not in VERBS or not _fits(event, found[0], subject):
            continue
        when = _WHEN.search(rest) or (
            _WORK_OF_YEAR.search(f" {rest}") if event == "debut" else None
        )
        between = rest[: when.start()] if when else ""
        # In an article, "first appeared on television" is not the first appearance of all.
        limited = not sheet and event not in ("born", "died") and between.islower()
        if when and not limited and not _ANOTHER_CLAUSE.search(between):
            yield from _dated(event, when[1], passage)


def _deeds(subject: Subject, document: Document) -> Iterator[Fact]:
    if not is_real_person(subject):
        return
    reach = FOREVER if document.kind in _FACT_SHEETS else LEAD_OF_ARTICLE
    for passage, predicate in _predicates(subject, document, pronouns_until=reach):
        if found := read_dated_deed(predicate):
            deed, days, text = found
            yield Fact("did", days, text, passage, deed)


def _predicates(
    subject: Subject, document: Document, pronouns_until: int
) -> Iterator[tuple[Passage, str]]:
    """Each sentence that opens with the subject, and what it goes on to say."""
    names = [*names_of(subject), *subject.name.split()[-1:] * is_real_person(subject)]
    own = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    opening = re.compile(rf"(?:(?:the |an? )?(?:{own})|(?P<pronoun>he|she|it)) ", re.I)
    for passage in split(document):
        text = " ".join(_NOTES.sub("", passage.text).split())
        found = opening.match(text)
        if found and (not found["pronoun"] or passage.start < pronouns_until):
            yield passage, text[found.end() :]


def _fits(event: Event, opening: str, subject: Subject) -> bool:
    """Whether it happened to the subject: "X founded" and "X was released" tell of other things."""
    if event in ("born", "died"):
        return True
    passive = opening.startswith(("was ", "were "))
    return not is_real_person(subject) and (
        passive or (event == "debut" and "introduced" not in opening)
    )
