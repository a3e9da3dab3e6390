"""Guesses whose verdicts follow from the pools' names."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from random import Random

from rapidfuzz import fuzz, process

from subjects.subject import Subject
from training.labelled import Guess, wordings
from training.slips import mistyped

NOUNS = ("person", "character", "thing", "object", "subject", "answer", "figure", "place", "one")
JOINTS = (" or ", " or ", ", ", " / ", "/", " ", " ", " and ", "; ", " | ", "\n", ", maybe ", " + ")


def derived_guess(
    subject: Subject, others: Sequence[Subject], is_word: Callable[[str], bool], chance: Random
) -> Guess:
    """One guess, right or wrong. `others` are of the subject's category, and may be any."""
    name = chance.choice((subject.name, *subject.names))
    other = chance.choice(others)
    true = _described(subject, chance)
    told = chance.choice((true, ""))
    kind = chance.choices(*zip(*_KINDS.items(), strict=True))[0]
    if kind == "slip":
        slip = mistyped(name, chance)
        if len(name) > 10 and chance.random() < 0.3:
            slip = mistyped(slip, chance)
        is_other = slip != name and is_word(slip.lower())
        return Guess(name if is_other else slip, told, "YES")
    if kind == "described":
        return Guess(name, chance.choice((true, true, *subject.dossier[:20:7])), "YES")
    if kind == "vague":
        return Guess(name, chance.choice(wordings("vague")), "YES")
    if kind == "wrapped":
        right = chance.random() < 0.7
        wrapped = chance.choice(wordings("wrappers")).format(name if right else other.name)
        return Guess(wrapped, told, "YES" if right else "NO")
    if kind == "list":
        names = [each.name for each in chance.sample(others, chance.choice((1, 1, 1, 2, 2, 4)))]
        names.insert(chance.randint(0, len(names)), name)
        return Guess(chance.choice(JOINTS).join(names), told, "NO")
    if kind == "blank":
        blank = chance.choice(wordings("blanks")).format(chance.choice(NOUNS))
        if chance.random() < 0.25:
            blank = chance.choice(wordings("wrappers")).format(blank)
        if chance.random() < 0.25:
            return Guess(blank, true, "NO")
        return Guess(blank, chance.choice(("", chance.choice(wordings("vague")))), "UNKNOWN")
    if kind == "class":
        return Guess(
            f"{chance.choice(('A', 'a famous', 'Some'))} {chance.choice(NOUNS)}", told, "NO"
        )
    if kind == "denied":
        frame = chance.choice(("not {}", "Anything but {}", "something like {}, but not it"))
        return Guess(frame.format(name), "", "NO")
    if kind == "fragment":
        common = [word for word in subject.description.split() if word.islower() and len(word) < 4]
        fragments = [word for word in common if word not in name.lower()] + [name[:2], "of", "the"]
        return Guess(chance.choice(fragments) if len(name) > 4 else "of", true, "NO")
    if kind == "look-alike":
        names = [each.name for each in others]
        other = others[chance.choice(process.extract(name, names, scorer=fuzz.WRatio, limit=3))[2]]
    wrong = chance.choice((other.name, other.name, mistyped(other.name, chance)))
    return Guess(wrong, chance.choice(("", "", true, _described(other, chance))), "NO")


_KINDS = {
    "slip": 5,
    "described": 2,
    "vague": 0.7,
    "wrapped": 2.5,
    "list": 2.5,
    "blank": 4,
    "class": 0.7,
    "denied": 0.3,
    "fragment": 0.7,
    "look-alike": 3,
    "other": 1.5,
}


def recased(guess: Guess, chance: Random) -> Guess:
    change = chance.choices((str, str.lower, str.title, str.upper), (75, 18, 5, 2))[0]
    alone = guess.description == guess.name
    return replace(guess, name=change(guess.name), description="" if alone else guess.description)


def _described(subject: Subject, chance: Random) -> str:
    """Its description without its name, whole or cut short."""
    said = re.split(r" (?:is|was|are|were) ", subject.description, maxsplit=1)[-1]
    said = said.partition(" The subject is")[0]
    if chance.random() < 0.5:
        said = re.split(r",| who | that | which ", said)[0]
    return said[0].upper() + said[1:]
