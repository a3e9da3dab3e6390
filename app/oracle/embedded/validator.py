"""Judges a guess by its name, and asks the model only what the names leave open.

The less the name is like the subject's, the more the description must prove.
"""

import re
from functools import cache

from rapidfuzz import fuzz

from app.oracle.categories import is_someone
from app.oracle.embedded import namesakes
from app.oracle.embedded.models import Models
from app.oracle.embedded.namesakes import TELLING_WORDS, content, known_words, told
from app.oracle.names import NUMERAL, Likeness, alike, closest_name, terms, words
from app.oracle.rulings import Ruling
from subjects.pools import WORLD, pool_named
from subjects.subject import Subject

# Names whose vectors are less alike than this are no synonyms, though one may be a subtype.
RELATED_NAMES = 0.45
SURE_ENTAILMENT = 0.9
PROBABLE_ENTAILMENT = 0.5
# A part of a name stands for it if their vectors are this alike, and the rest is little nearer.
TELLING_PART = 0.72
NEARER_REST = 0.1
LOOK_ALIKE = 60  # percent of letters
MOST_NAMES = 4  # that one guess may give for the subject, as in "Mario / Jumpman"

_ALTERNATIVES = re.compile(r"[/|;&+\n]|\b(?:or|and|vs|versus)\b", re.I)
_ASIDE = re.compile(
    r"[()\[\]:]|,(?! ?[js]r\b)|\s[-–—]\s|\b(?:a\.?k\.?a\b\.?|also known as\b)", re.I
)
_EPITHET = re.compile(r"\s(?=(?:from|of|the|in|with)\s)", re.I)
_DENIAL = re.compile(r"\b(?:not|non|except|but|anti)\b", re.I)
_TITLES = content(
    "doctor prof professor sir dame lord lady saint rev reverend king queen emperor "
    "empress prince princess president general captain pope khan great"
)
_SHORT_TITLES = ("dr", "st", "1")


def judge_guess(models: Models, subject: Subject, name: str, description: str) -> Ruling:
    if terms(description) == terms(name):
        description = ""  # a name alone, as the page for playing sends it
    if other := _other_subject(models, subject, name, alone=not description):
        return Ruling("NO", f"The name is that of another subject, “{other.name}”.")
    if _is_named(subject, description) and namesakes.plainly_fits(subject, name):
        name, description = description, name
    if _is_named(subject, name):
        return _judge_name(models, subject, name, description)
    if namesakes.is_blank(name) and namesakes.is_blank(description):
        return Ruling("UNKNOWN", "The guess identifies nothing.")
    if _DENIAL.search(name):
        return Ruling("NO", "The name is not the subject's.")

    def is_own(piece: str) -> bool:
        return _is_named(subject, piece) or _is_synonym(models, subject, piece, description)

    first, *asides = _pieces(_ASIDE, name) or [name]
    bare, *epithet = _EPITHET.split(first, maxsplit=1)
    if closest_name(subject, first)[0] < Likeness.VARIANT and _is_named(subject, bare):
        first, asides = bare, epithet + asides
    likeness, known = closest_name(subject, first)
    if likeness < Likeness.VARIANT or "and" not in terms(known):
        first, *others = _pieces(_ALTERNATIVES, first) or [first]
        if others and (len(others) >= MOST_NAMES or not all(map(is_own, [first, *others]))):
            return Ruling("NO", "The name is not the subject's, or names several candidates.")
    verdict = _judge_name(models, subject, first, description)
    if verdict.answer == "YES" and not (
        len(asides) <= MOST_NAMES
        and all(_qualifies(models, subject, a, alone=len(asides) == 1) or is_own(a) for a in asides)
        and not _is_renumbered(subject, " ".join([first, *epithet]))
    ):
        return Ruling("NO", "The name goes on to something other than the subject.")
    return verdict


def _other_subject(models: Models, subject: Subject, name: str, *, alone: bool) -> Subject | None:
    """The pool subject that a name must mean, if that is not this one: a hot dog is no dog."""
    other = _pool_names().get(terms(name))
    if not other or any(_is_named(subject, each) for each in other.names):
        return None
    if other.category != subject.category or not _is_kind(models, subject):
        return other if alone else None  # "Jordan" may be described as the basketball player
    # None of the pool's subjects is a kind of another. An operator's "Bird" is won by "Eagle".
    pooled = _pool_names().get(terms(subject.name))
    return other if pooled and pooled.name == subject.name else None


def _judge_name(models: Models, subject: Subject, name: str, description: str) -> Ruling:
    likeness, known = closest_name(subject, name)
    if likeness is Likeness.SAME:
        if namesakes.is_of_namesake(models, subject, description, named=True):
            return Ruling("NO", f"The name is “{known}”, but the description is of a namesake.")
        return Ruling(
            "YES", f"The name is “{known}”, and the description does not tell against it."
        )
    if namesakes.is_of_relative(subject, description):
        return Ruling("NO", "The guess is a relative or a part of the subject.")
    if _is_variant(models, subject, name, description):
        verdict = Ruling("YES", f"The name is a form of “{known}”, and the description allows it.")
    elif _is_synonym(models, subject, name, description):
        verdict = Ruling("YES", f"The guess is “{subject.name}” by another name, or a kind of it.")
    else:
        return Ruling("NO", "The name is not the subject's.")
    if namesakes.is_of_namesake(models, subject, description, named=False):
        return Ruling(
            "NO", f"The name is like “{known}”, but the description is of something else."
        )
    return verdict


def _is_variant(models: Models, subject: Subject, name: str, description: str) -> bool:
    likeness, known = closest_name(subject, name)
    ours, theirs = terms(known), terms(name)
    new = set(theirs) - {term for own in subject.names for term in terms(own)}
    said, fits = told(subject, description), namesakes.plainly_fits(subject, description)
    allowed = not said or bool(said & (known_words(subject) | content(" ".join(subject.dossier))))
    # A slip that makes a word of its own makes another name, unless it is in a given name.
    others = {w for w in new if any(alike(w, own) for own in ours) and models.nli.is_word(w)}
    if likeness is Likeness.NONE or (others and (theirs[-1] in others or not allowed)):
        return False
    if likeness is Likeness.VARIANT and (len(ours) == len(theirs) or "and" in ours):
        return not others or is_someone(subject)
    if _is_kind(models, subject):
        return False
    if likeness is Likeness.VARIANT:
        return allowed if is_someone(subject) else fits
    if likeness is Likeness.SHORTER:
        return fits or (allowed and _stands_for(models, subject, theirs))
    # "Sir Isaac Newton" and "Nintendo's Mario" add nothing that could make them another.
    usual = known_words(subject) | (_TITLES if is_someone(subject) else set())
    titled = all(w in _SHORT_TITLES or (content(w) and content(w) <= usual) for w in new)
    ends_alike = alike(ours[-1], theirs[-1]) or theirs[-1].isdigit()
    return ends_alike and ((titled and allowed) or (len(ours) > 1 and len(theirs[0]) > 3 and fits))


def _stands_for(models: Models, subject: Subject, part: tuple[str, ...]) -> bool:
    """Whether an end of a name calls the whole to mind: "Curie" does; "Marie" and "Pope" don't."""
    whole = terms(subject.name)
    ends = [whole[:1]] * (is_someone(subject) and len(part) == 1)  # a given name
    ends += [whole[-len(part) :]] * ("of" not in whole)
    kept = " ".join(next((end for end in ends if all(map(alike, part, end))), ()))
    rest = " ".join(word for word in whole if word not in kept.split())
    if content(kept) <= _TITLES or NUMERAL.fullmatch(rest) or models.nli.is_common(kept):
        return False
    ours, *parts = models.encoder.encode([" ".join(whole), kept, rest])
    return float(parts[0] @ ours) >= max(TELLING_PART, float(parts[1] @ ours) - NEARER_REST)


def _is_synonym(models: Models, subject: Subject, name: str, description: str) -> bool:
    likeness, known = closest_name(subject, name)
    if is_someone(subject) or namesakes.is_blank(name) or not words(known):
        return False
    last = (words(_EPITHET.split(name)[0]) or words(name))[-1]
    heads = [word for own in subject.names for word in words(own)[-1:]]
    same_head = any(last.removesuffix("s").endswith(own.removesuffix("s")) for own in heads)
    # An eyebrow pencil is no eyebrow, a spider no web, and moonlight no moon.
    overlaps = likeness in (Likeness.LONGER, Likeness.SHORTER) or last.startswith(tuple(heads))
    known = known if likeness is Likeness.VARIANT else subject.name
    guessed, *own_vectors = models.encoder.encode([name, *subject.names])
    related = max(guessed @ each for each in own_vectors) >= RELATED_NAMES
    # The model takes names that look alike for one.
    unlike = fuzz.ratio(name.casefold(), known.casefold()) < LOOK_ALIKE
    if (overlaps and not same_head) or not (related or unlike):
        return False
    it, claim = f"This is {_indefinite(name)}.", f"This is {_indefinite(known)}."
    shared = namesakes.shared_words(subject, description)
    if not _is_kind(models, subject):  # it has no subtypes
        likely = related and unlike and shared >= TELLING_WORDS
        return likely and _entail(models, [(it, claim), (claim, it)], SURE_ENTAILMENT)
    # The model knows little of rare words, and takes Donald Duck for a kind of duck.
    described = content(description) & known_words(subject)
    if not described and not all(models.nli.is_common(word) for word in words(name)):
        return False
    # The description may narrow a broad name, but never stand in for another.
    narrowed = same_head and shared >= TELLING_WORDS
    premises = dict.fromkeys([it] * (not narrowed) + [f"{it} {description}".strip()])
    needed = PROBABLE_ENTAILMENT if narrowed else SURE_ENTAILMENT
    return _entail(models, [(premise, claim) for premise in premises], needed) and not (
        namesakes.is_out_of_scope(models, subject, it, description)
    )


def _entail(models: Models, pairs: list[tuple[str, str]], least: float) -> bool:
    return all(models.nli.infer(*pair).entailment >= least for pair in pairs)


def _is_kind(models: Models, subject: Subject) -> bool:
    """Whether its name is a common noun, as its own entry writes it."""
    entry, name = " ".join([subject.description, *subject.dossier]), re.escape(subject.name)
    if is_someone(subject) or re.search(rf"\b{name.lower()}|^An? {name}", entry):
        return not is_someone(subject)
    proper = not subject.name[1:].islower() or re.search(rf"[a-z,] {name}|^The {name}", entry)
    return not proper and models.nli.is_common((words(subject.name) or ("",))[-1])


def _qualifies(models: Models, subject: Subject, aside: str, *, alone: bool) -> bool:
    """Whether what follows the name describes it, and is not one more candidate."""
    if not re.search(r"[^\W\d]{3}", aside):  # years, or "Jr."
        return bool(re.search(r"\d{3}", aside)) or not _is_renumbered(subject, f"as {aside}")
    said, known = told(subject, aside), known_words(subject) | _TITLES
    describes = said <= known
    if is_someone(subject) and alone:
        describes |= bool(said & known or re.match(r"(?:the|from|\w+ of) ", aside, re.I))
    return describes and not namesakes.is_of_namesake(
        models, subject, _indefinite(aside), named=True
    )


def _is_named(subject: Subject, name: str) -> bool:
    return closest_name(subject, name)[0] is Likeness.SAME


def _is_renumbered(subject: Subject, name: str) -> bool:
    """Whether the name has a number that the subject lacks. One with none may be the first."""
    own = set(filter(NUMERAL.fullmatch, terms(" ".join(subject.names)))) or {"1"}
    return not set(filter(NUMERAL.fullmatch, terms(name))) <= own


@cache
def _pool_names() -> dict[tuple[str, ...], Subject]:
    pool = pool_named(WORLD).members()
    return {terms(name): each for each in pool for name in each.names}


def _pieces(separator: re.Pattern[str], name: str) -> list[str]:
    return [piece.strip() for piece in separator.split(name) if words(piece)]


def _indefinite(name: str) -> str:
    plain = " ".join(words(name))
    return f"{'an' if plain[:1] in 'aeiou' else 'a'} {plain}"
