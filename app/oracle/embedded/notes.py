"""What the models read about a subject: passages, reworded where they would not stand alone."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

from app.oracle.categories import is_real_person, is_someone
from app.oracle.computed.facts import read_facts
from app.oracle.embedded.models import Models
from app.oracle.embedded.nature import nature, sex
from app.oracle.names import names_of
from retrieval.documents import Document, Passage
from retrieval.passages import CACHED_DOCUMENTS, split
from retrieval.ranking import Encoder, rank
from subjects.subject import Subject

LEAD_SENTENCES = 2
LEAD_SEARCH = 5  # the sentences at the top of an article among which its definition is sought
CANDIDATES = 30
WORD_BUDGET = 50  # passages are taken until they hold this many words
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


@lru_cache(CACHED_DOCUMENTS)
def profile_of(models: Models, subject: Subject, documents: tuple[Document, ...]) -> Profile:
    description, *others = documents
    articles = [each for each in others if each.kind in ("reference", "wikipedia", "web")]
    prose = [each for article in articles[:1] for each in split(article) if _is_prose(each)]
    lead = _lead(subject, prose)
    name = _name_in_prose(subject, [subject.description, *(each.text for each in lead)])
    described = split(description)[:1]
    notes = [Note(_described(subject, name, each.text), each) for each in described]
    if not any(each.kind == "dossier" for each in others):
        notes += [_note(each, name) for each in lead]
        lean = partial(models.arbiter.lean, joined(notes[:2]))
        notes += [Note(nature(subject, name, lean), each) for each in described]
        if is_someone(subject) and (shown := sex(prose)):
            notes.append(Note(f"{name} is {shown[0]}.", shown[1]))
        if is_real_person(subject) and (
            death := read_facts(subject, documents).by_event.get("died")
        ):
            notes.append(Note(f"{name} is a historical figure.", death.passage))
    return Profile(name, tuple(notes))


def own_notes(
    query: str, profile: Profile, documents: Sequence[Document], encoder: Encoder
) -> list[Note]:
    """What the subject's own pages say on the query, best first."""
    return _select(rank(query, documents, CANDIDATES, encoder), profile)


def found_notes(
    query: str, profile: Profile, documents: Sequence[Document], subject: Subject
) -> list[Note]:
    """What other pages say on it. They may be about anything, so a note must name the subject."""
    names = "|".join(map(re.escape, names_of(subject)))
    if is_real_person(subject):
        # A surname alone, where no other first name stands before it.
        surname = re.escape(subject.name.rpartition(" ")[2])
        names += rf"|(?-i:(?:^|(?<=, )|\b[a-z]+ ){surname})"
    named = re.compile(rf"(?<!\w)(?:{names})s?(?!\w)", re.I)
    passages = rank(f"{subject.name} {query}", documents, CANDIDATES)
    return _select((each for each in passages if named.search(each.text)), profile)


def joined(notes: Iterable[Note]) -> str:
    return " ".join(note.text for note in notes)


def _select(passages: Iterable[Passage], profile: Profile) -> list[Note]:
    notes: list[Note] = []
    known = {note.text for note in profile.notes}
    for passage in passages:
        note = _note(passage, profile.name)
        if note.text not in known and _states_something(passage):
            known.add(note.text)
            notes.append(note)
            if len(joined(notes).split()) >= WORD_BUDGET:
                break
    return notes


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


def _lead(subject: Subject, prose: Sequence[Passage]) -> Sequence[Passage]:
    """The sentence that defines the subject, and what follows it."""
    words = [name.rpartition(" ")[2].casefold() for name in names_of(subject)]
    for at, passage in enumerate(prose[:LEAD_SEARCH]):
        if _COPULA.search(passage.text) and any(w in passage.text.casefold() for w in words):
            return prose[at : at + LEAD_SENTENCES]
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
