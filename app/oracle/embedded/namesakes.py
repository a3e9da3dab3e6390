"""Weighs a guess's description: is it of the subject, or of something else with that name?"""

import re
from functools import lru_cache

from app.oracle.categories import is_someone
from app.oracle.embedded.models import Models
from app.oracle.names import words
from subjects.subject import Subject

# The model calls many a true but unrelated statement a contradiction, so it must be nearly sure.
SURE_CONTRADICTION = 0.95
LIKELY = 0.9
EVEN = 0.5
UNRELATED = 0.25  # descriptions whose vectors are less alike have no topic in common
TELLING_WORDS = 2  # shared with the subject's description, they are no accident
DOSSIER_SENTENCES = 2
SUBJECTS_REMEMBERED = 256

# What most often shares a name with something else. A subject that is a thing may be a city.
_WORK = re.compile(r"\b(?:film|movie|song|album|novel|opera|musical|strip|series|franchise|band)\b")
_NO_ONE = re.compile(rf"{_WORK.pattern}|\b(?:book|play|poem|show|ship|city|town|company|award)\b")
# Words that could describe any subject, and so identify none.
_EMPTY = re.compile(
    r"the|and|any|some\w*|this|that|these|those|who\w*|wh(?:at|ich)\w*|you\w*|his|her|its|she|they"
    r"|our|are|was|were|has|have|had|for|from|with|about|not|dont|one|very|most|best|well|also|all"
    r"|known?|famous\w*|iconic|popular|real|fictional|historical|main|character|person|figure|thing"
    r"|object|entity|item|individual|subject|target|answer|solution|guess\w*|final|hidden|secret"
    r"|mystery|correct|right|think\w*|mind|fit\w*|match\w*|descri\w+|clues?|question|above|name[ds]?"
    r"|unknown|none|null|nothing|nobody|idea|sure|placeholder|test|maybe|probably|just|same|see"
    r"|yet|still|an?|of|in|is|it|to|be|my|me|no|on|do|am|[a-z]"
)
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|e|s)$")
_AFTER_HEAD = re.compile(
    r"[;:(]|\.(?:\s|$)(?<![A-Z]\.\s)|\s(?:of|in|on|at|by|for|from|to|with|about|above|who\w*|which"
    r"|that|known|made|used|spun|built|born|set|starring|featuring|named|based|created)\b"
)
# These tell what the guess does, not what it is, and so tell of no namesake.
_DEED = re.compile(
    r"(?:he|she|it) (?!is |was )|not "
    r"|(?:first |\w+ly )?\w+(?:ed|[^s]s) (?:an?|the|his|her|by|one) ",
    re.I,
)
_SCOPE_OPENING = " The subject is "
_DENIED = re.compile(r"\bnot\b[^.;]*")
_RELATIVE = (
    r"(?:(?:grand|step|half)?-?(?:son|daughter|father|mother|child|brother|sister)|wife|husband"
    r"|nephew|niece|uncle|aunt|cousin|twin|friend|rival|enemy|nemesis|owner|sidekick|successor"
    r"|descendant|counterpart|version|creator|part)"
)


def content(text: str) -> set[str]:
    """The words that tell one subject from another, cut so that most inflections agree."""
    found = words(re.sub(r"['’]s\b", "", text))
    telling = (word for word in found if not _EMPTY.fullmatch(word))
    return {_ENDING.sub("", word)[:6] for word in telling if len(word) > 2 or not word.isascii()}


def is_blank(text: str) -> bool:
    return all(map(_EMPTY.fullmatch, words(text)))


def head(text: str) -> set[str]:
    """What may say what is described: "fat" and "cat" in "A fat, lazy cat from a strip"."""
    pieces = _first_phrase(text).split(",")
    return content(" ".join(word for piece in pieces for word in piece.split()[-1:]))


def _first_phrase(text: str) -> str:
    return _AFTER_HEAD.split(text.strip(), maxsplit=1)[0]


@lru_cache(SUBJECTS_REMEMBERED)
def known_words(subject: Subject) -> frozenset[str]:
    """All that the catalog says of it, less what it rules out: "the cat, not the strip"."""
    denied = {word for scope in _DENIED.findall(subject.description) for word in head(scope)}
    entry = " ".join([subject.description, subject.category])
    return frozenset(content(entry) - denied | content(" ".join(subject.names)))


def told(subject: Subject, description: str) -> set[str]:
    """What a description says beyond the name."""
    return content(description) - content(subject.name)


def shared_words(subject: Subject, description: str) -> int:
    return len(told(subject, description) & known_words(subject))


def plainly_fits(subject: Subject, description: str) -> bool:
    """Whether the words alone show that this describes the subject."""
    return (
        (head(description) <= content(subject.name) or _is_same_sort(subject, description))
        and shared_words(subject, description) >= TELLING_WORDS
        and not is_of_relative(subject, description)
    )


def is_of_relative(subject: Subject, description: str) -> bool:
    """As in "Mario's greedy rival" and "a grandson of Genghis Khan"."""
    names = "|".join(" ".join(map(re.escape, words(name))) for name in subject.names)
    pattern = rf"\b(?:(?:{names})s (?:\w+ ){{0,3}}{_RELATIVE}|{_RELATIVE} (?:of|to) (?:{names}))\b"
    return bool(re.search(pattern, " ".join(words(description))))


def is_of_namesake(models: Models, subject: Subject, description: str, *, named: bool) -> bool:
    """A wrong detail is forgiven only if the guess has the subject's very name."""
    # A bare keyword ("lasagna") is an association, and does not say what the guess is.
    defines = len(description.split()) > 2 or bool(re.match(r"(?:an?|the) ", description, re.I))
    if defines and _is_other_sort(subject, description):
        return True
    if _DEED.match(description) or told(subject, description) <= known_words(subject):
        return False
    # A physician of the same name, and another country, is a slip of memory.
    same_sort = is_someone(subject) and _is_same_sort(subject, description)
    if named and (same_sort or shared_words(subject, description) >= TELLING_WORDS):
        return False
    ours, theirs = _predicate(subject, subject.description), _predicate(subject, description)
    closeness = (
        models.encoder.encode([ours, *subject.dossier]) @ models.encoder.encode([description])[0]
    )
    facts = [subject.dossier[at] for at in (-closeness[1:]).argsort()[:DOSSIER_SENTENCES]]
    premise = " ".join([subject.name, ours, *facts])
    against = models.nli.infer(premise, f"{subject.name} {theirs}").contradiction
    unrelated = bool(closeness[0] < UNRELATED)
    if against > SURE_CONTRADICTION and (unrelated or not named):
        return True
    category = f"This is a {subject.category.replace('_', ' ')}."
    doubtful = defines and (unrelated or against > EVEN)
    return doubtful and models.nli.infer(f"This {theirs}", category).contradiction > LIKELY


def is_out_of_scope(models: Models, subject: Subject, guess: str, description: str) -> bool:
    """Whether a subtype is ruled out by "The subject is the kind of object, on a building"."""
    place = re.search(rf"{_SCOPE_OPENING}[^.]*, ((?:on|in|of|for) [^.]+)", subject.description)
    if place:
        against = models.nli.infer(f"{guess} {description}", f"This is {place[1]}.").contradiction
        return against > SURE_CONTRADICTION
    # With no description to weigh, the name itself must agree with the subject's.
    claim = f"This {_predicate(subject, subject.description)}"
    return not description and models.nli.infer(guess, claim).contradiction > EVEN


def _is_same_sort(subject: Subject, description: str) -> bool:
    return bool((head(description) - content(subject.name)) & known_words(subject))


def _is_other_sort(subject: Subject, description: str) -> bool:
    phrase = _first_phrase(description).lower().partition(",")[0].split()
    if not phrase or {"a", "an", "the", "his", "her"} & set(phrase[1:]):  # "Directed a film"
        return False
    if is_someone(subject):
        return bool(_NO_ONE.fullmatch(phrase[-1]))
    unlike = not (_NO_ONE.search(subject.description) or shared_words(subject, description))
    return unlike and bool(_WORK.fullmatch(phrase[-1])) and not _NO_ONE.search(subject.category)


def _predicate(subject: Subject, description: str) -> str:
    """The description's first sentence from its verb on, so that any name can be put before it."""
    text = description.strip().partition(_SCOPE_OPENING)[0].rstrip(".") + "."
    names = "|".join(map(re.escape, subject.names))
    opening = rf"(?:he|she|it|this) |(?:an? |the )?(?:{names})\b.{{0,60}}? (?=(?:is|was|are) )"
    if found := re.match(opening, text, re.I):
        return text[found.end() :]
    return "is " + re.sub(r"^(?:An?|The) ", lambda article: article[0].lower(), text)
