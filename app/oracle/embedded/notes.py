"""What the models read about a subject: passages, reworded where they would not stand alone."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from app.oracle.categories import is_real_person, is_someone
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
MIN_PRONOUN_SHARE = 1 / 12  # of an article's sentences, for its pronouns to be the subject's

_PRONOUNS = {
    "male": re.compile(r"\b(?:he|him|his|himself)\b", re.I),
    "female": re.compile(r"\b(?:she|her|hers|herself)\b", re.I),
}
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
def profile_of(subject: Subject, documents: tuple[Document, ...]) -> Profile:
    description, *others = documents
    articles = [each for each in others if each.kind in ("reference", "wikipedia", "web")]
    prose = [each for article in articles[:1] for each in split(article) if _is_prose(each)]
    lead = _lead(subject, prose)
    name = _name_in_prose(subject, [subject.description, *(each.text for each in lead)])
    described = split(description)[:1]
    notes = [Note(_described(subject, name, each.text), each) for each in described]
    if not any(each.kind == "dossier" for each in others):
        notes += [_note(each, name) for each in lead]
        notes += [Note(text, each) for each in described for text in _nature(subject, name)]
        notes += _sex(name, prose) if is_someone(subject) else []
    return Profile(name, tuple(notes))


def own_notes(
    query: str, profile: Profile, documents: Sequence[Document], encoder: Encoder
) -> list[Note]:
    """What the subject's own pages say on the query, best first."""
    return _select(rank(query, documents, CANDIDATES, encoder), profile)


def found_notes(
    query: str, profile: Profile, documents: Sequence[Document], subject: Subject
) -> list[Note]:
    """What other pages say on it. They may be about anything, so a passage must name the subject."""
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


def _nature(subject: Subject, name: str) -> Iterator[str]:
    """What the category tells, and articles take for granted."""
    kind = subject.category.replace("_", " ")
    if is_real_person(subject):
        yield f"{name} is a real person, a human being."
    elif kind != "thing":
        yield f"{name} is {'an' if kind.startswith(tuple('aeiou')) else 'a'} {kind}."


def _sex(name: str, prose: Sequence[Passage]) -> Iterator[Note]:
    """No article says that its subject is a man or a woman, but its pronouns do."""
    uses = {sex: [p for p in prose if words.search(p.text)] for sex, words in _PRONOUNS.items()}
    rarer, commoner = sorted(uses, key=lambda sex: len(uses[sex]))
    if len(uses[commoner]) > max(MIN_PRONOUN_SHARE * len(prose), 1.5 * len(uses[rarer])):
        yield Note(f"{name} is {commoner}.", uses[commoner][0])
