"""What the models read about a subject: passages, reworded where they would not stand alone."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

from app.oracle.categories import is_real_person, is_someone
from app.oracle.dates.facts import read_facts
from app.oracle.embedded.claims import is_denial, is_exclusive, predicate
from app.oracle.embedded.models import Models
from app.oracle.embedded.nature import nature, sex
from app.oracle.names import names_of
from retrieval.documents import Document, Passage
from retrieval.passages import CACHED_DOCUMENTS, split
from retrieval.ranking import Encoder, rank, terms
from subjects.subject import Subject

LEAD_SENTENCES = 2  # read with every question
MORE_LEAD_WORDS = 125  # read by the arbiter besides
LEAD_SEARCH = 5  # the sentences at the top of an article among which its definition is sought
CANDIDATES = 30
SHORT_PASSAGE = 120  # code points; a longer one is read without its brackets

_BRACKETS = re.compile(r" ?\([^()]*\)")
_OPENING_PRONOUN = re.compile(r"^(?:(He|She)|His|Her)\b")
_COPULA = re.compile(r" (?:is|was|are|were) ")
_FULL_STOP = re.compile(r"[.!?][\"”’')]?$")
_LABELLED = re.compile(r"[^:]{1,40}: ")


@dataclass(frozen=True)
class Note:
    text: str
    passage: Passage  # what is cited if the note decides


@dataclass(frozen=True)
class Profile:
    """What is read whatever the question."""

    name: str  # as it stands in a sentence: "the Moon", "a door handle"
    notes: tuple[Note, ...]
    has_dossier: bool
    is_dossier_thing: bool  # it has one, and is neither a person nor a character
    lead: tuple[Note, ...]  # without a dossier, how the article goes on after `notes`
    chief: tuple[Note, ...]  # with one, its lines on what someone is first or above all
    stems: str  # of every word in the subject's own pages

    def mentions(self, phrase: str, found: Sequence[Note]) -> bool:
        return any(_stems(phrase) in text for text in (self.stems, _stems(joined(found))))


@lru_cache(CACHED_DOCUMENTS)
def profile_of(models: Models, subject: Subject, documents: tuple[Document, ...]) -> Profile:
    description, *others = documents
    articles = [each for each in others if each.kind in ("reference", "wikipedia", "web")]
    prose = [each for article in articles[:1] for each in split(article) if _is_prose(each)]
    opening = _from_definition(subject, prose)
    lead, more = opening[:LEAD_SENTENCES], opening[LEAD_SENTENCES:]
    name = _name_in_prose(subject, [subject.description, *(each.text for each in lead)])
    described = split(description)[:1]
    notes = [Note(_described(subject, name, each.text), each) for each in described]
    dossier = [line for each in others if each.kind == "dossier" for line in split(each)]
    has_dossier = bool(dossier)
    if not has_dossier:
        notes += [_note(each, name) for each in lead]
        lean = partial(models.arbiter.lean, joined(notes[:2]))
        notes += [Note(nature(subject, name, lean), each) for each in described]
        if is_someone(subject) and (shown := sex(prose)):
            notes.append(Note(f"{name} is {shown[0]}.", shown[1]))
        if is_real_person(subject) and (death := read_facts(subject, documents).get("died")):
            notes.append(Note(f"{name} is a historical figure.", death.passage))
    further = () if has_dossier else _first((_note(each, name) for each in more), MORE_LEAD_WORDS)
    chief = (_note(e, name) for e in dossier if is_exclusive(e.text) and not is_denial(e.text))
    return Profile(
        name=name,
        notes=tuple(notes),
        has_dossier=has_dossier,
        is_dossier_thing=has_dossier and not is_someone(subject),
        lead=tuple(further),
        chief=tuple(chief) if is_someone(subject) else (),
        stems=_stems(" ".join(each.text for each in documents)),
    )


def own_notes(
    query: str, words: int, profile: Profile, documents: Sequence[Document], encoder: Encoder
) -> list[Note]:
    """What the subject's own pages say on the query, best first."""
    return _select(rank(query, documents, CANDIDATES, encoder), words, profile)


def found_notes(
    query: str, words: int, profile: Profile, documents: Sequence[Document], subject: Subject
) -> list[Note]:
    """What other pages say on it. They may be about anything, so a note must name the subject."""
    names = "|".join(map(re.escape, names_of(subject)))
    if is_real_person(subject):
        # A surname alone, where no other first name stands before it.
        surname = re.escape(subject.name.rpartition(" ")[2])
        names += rf"|(?-i:(?:^|(?<=, )|\b[a-z]+ ){surname})"
    named = re.compile(rf"(?<!\w)(?:{names})s?(?!\w)", re.I)
    passages = rank(f"{subject.name} {query}", documents, CANDIDATES)
    return _select((each for each in passages if named.search(each.text)), words, profile)


def joined(notes: Iterable[Note]) -> str:
    return " ".join(note.text for note in notes)


def by_nearness(
    encoder: Encoder, notes: Sequence[Note], statement: str, name: str
) -> list[tuple[Note, float]]:
    """The nearest in meaning first, each with its cosine. The subject's name doesn't count."""
    texts = [predicate(text, name) for text in (statement, *(note.text for note in notes))]
    wanted, *vectors = encoder.encode(texts)
    pairs = zip(notes, (float(vector @ wanted) for vector in vectors), strict=True)
    return sorted(pairs, key=lambda pair: -pair[1])


def _select(passages: Iterable[Passage], words: int, profile: Profile) -> list[Note]:
    known = {note.text for note in profile.notes}
    fresh: dict[str, Note] = {}
    for passage in filter(_states_something, passages):
        note = _note(passage, profile.name)
        fresh.setdefault(note.text, note)
    return _first((note for text, note in fresh.items() if text not in known), words)


def _first(notes: Iterable[Note], words: int) -> list[Note]:
    """As many as it takes to reach that many words."""
    taken: list[Note] = []
    for note in notes:
        taken.append(note)
        if len(joined(taken).split()) >= words:
            break
    return taken


def _stems(text: str) -> str:
    return " ".join(["", *terms(text), ""])


def _note(passage: Passage, name: str) -> Note:
    text = passage.text if len(passage.text) <= SHORT_PASSAGE else _BRACKETS.sub("", passage.text)
    return Note(_OPENING_PRONOUN.sub(lambda m: name if m[1] else f"{name}'s", text), passage)


def _states_something(passage: Passage) -> bool:
    """Headings, captions and lists of titles don't. Nor does a description's "The subject is"."""
    text, document = passage.text, passage.document
    if document.kind == "description":
        return not text.startswith("The subject is")
    cut_short = document.text[passage.end : passage.end + 1] == " "
    return bool(
        document.kind == "dossier" or cut_short or _FULL_STOP.search(text) or _LABELLED.match(text)
    )


def _is_prose(passage: Passage) -> bool:
    return bool(_FULL_STOP.search(passage.text)) and not _LABELLED.match(passage.text)


def _from_definition(subject: Subject, prose: Sequence[Passage]) -> Sequence[Passage]:
    """The sentence that defines the subject, and what follows it."""
    words = [name.rpartition(" ")[2].casefold() for name in names_of(subject)]
    for at, passage in enumerate(prose[:LEAD_SEARCH]):
        if _COPULA.search(passage.text) and any(w in passage.text.casefold() for w in words):
            return prose[at:]
    return ()


def _name_in_prose(subject: Subject, sentences: Iterable[str]) -> str:
    for sentence in sentences:
        if found := re.match(
            rf"(an?|the) ({re.escape(subject.name)})(?=,| is| was| \()", sentence, re.I
        ):
            return f"{found[1].lower()} {found[2]}"
    return subject.name


def _described(subject: Subject, name: str, text: str) -> str:
    """A description may be a whole sentence, or only "The founder of ..."."""
    if subject.name.casefold() in text.casefold() and _COPULA.search(text):
        return text
    return f"{name} is " + re.sub(r"^(?:An?|The) ", lambda article: article[0].lower(), text)
