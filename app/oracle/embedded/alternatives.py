"""Spells out each side of an "or", which an inference model would otherwise read as "and"."""

import re

MAX_ALTERNATIVES = 6

# Stands for the subject while a sentence is rearranged, since a name may hold "or" or a comma.
SUBJECT = "\ue000"
ARTICLE = r"an?|the"
AUXILIARY = r"is|are|was|were|does|did|do|has|have|had|can|could|will|would|should|may|might|must"
PREPOSITION = (
    r"in|on|at|of|for|from|to|by|with|as|about|during|into|under|over|before|after|against|within"
    r"|around|near|above|below|inside|outside|through|than"
)

_OR = re.compile(r",? (?:and/)?or ")
_NOT_A_CHOICE = re.compile(r"\bor (?:later|earlier|more|less|fewer|so|after|before)\b")
_CLAUSE = re.compile(rf"(is|was|does|did|has|can) (?:(?:he|she|it|they|{SUBJECT}) )?(.*)")
_ADJECTIVE = re.compile(r"[\w-]+(?:al|ic|an|ary|ous|ive|ish|ese|ern)")
_COMPLEMENT = re.compile(rf" (?!of state)(?:{PREPOSITION}|who|that|which) .*")
_VERB = re.compile(r" (?:does|did|can)(?: \w+ly)?(?= (\w+))")
# Two verbs with one object: "did build or sail a ship", "known for building or sailing a ship".
_TWO_VERBS = re.compile(
    rf" (?:(?:does|did|can)(?: \w+ly| ever)?|(?:for|with|in)(?= \w+ing or [\w-]+ing ))"
    rf" (?P<one>\w+) or (?!(?:have|be|become|play|wear) )(?P<other>[\w-]+)(?= (?:{ARTICLE}) )"
)
_PARTICIPLE = r"\w{3,}ed|made|built|known|born"


def alternatives(sentence: str) -> list[str]:
    """From "X is a poet or painter of Peru" to "X is a poet of Peru", "X is a painter of Peru"."""
    if _NOT_A_CHOICE.search(sentence):
        return []
    if verbs := _TWO_VERBS.search(sentence):
        start, end = sentence[: verbs.start("one")], sentence[verbs.end("other") :]
        wholes = [start + verb + end for verb in verbs.group("one", "other")]
        return [side for whole in wholes for side in _sides(whole) or [whole]][:MAX_ALTERNATIVES]
    return _sides(sentence)[:MAX_ALTERNATIVES]


def _sides(sentence: str) -> list[str]:
    head, *rest = _OR.split(sentence)
    if not rest:
        return []
    first, *others = head.split(", ")
    others += [side for part in rest for side in part.split(", ")]
    last = others.pop()
    if clause := _CLAUSE.fullmatch(last):
        sides = [head, f"{SUBJECT} {clause[1]} {clause[2]}"]
    else:
        sides = [first, *(f"{_stem(first, side)} {side}" for side in others)]
        sides = [side + _shared_end(side, last) for side in sides]
        sides.append(f"{_stem(first, last)} {last}")
    return [_agree(side) for side in sides if len(side.split()) > 2]


def _stem(first: str, other: str) -> str:
    """The start of the first side, which the other leaves unsaid."""
    opening, _, more = other.partition(" ")
    for kind in (re.escape(opening), ARTICLE, PREPOSITION, r"\w{3,}ing"):
        if re.fullmatch(kind, opening) and (found := _last(kind, first)):
            return first[: found.start()]
    if re.fullmatch(PREPOSITION, opening) and re.search(rf" (?:{PREPOSITION})$", first):
        return first.rpartition(" ")[0]
    if re.fullmatch(_PARTICIPLE, opening) and re.match(rf"(?:{PREPOSITION}) ", more):
        kinds = rf"\w+ly|{AUXILIARY}|be"
    else:
        kinds = rf"{ARTICLE}|{PREPOSITION}|{AUXILIARY}|(?<=for )\w+ing"
    found, verb = _last(kinds, first), _VERB.search(first)
    if verb and re.match(rf"(?:{ARTICLE}) ", more):  # the other side has a verb of its own
        return first[: verb.end()]
    if verb and found and found.start() == verb.start():
        is_object = len(first[verb.end() :].split()) > 1 and opening not in ("have", "use")
        return first[: verb.end(1) if is_object else verb.end()]
    return first[: found.end()] if found else first.rpartition(" ")[0]


def _shared_end(side: str, last: str) -> str:
    """The end of the last side, which belongs to this one too."""
    ending, (opening, _, more) = side.rpartition(" ")[2], last.partition(" ")
    if more and _ADJECTIVE.fullmatch(ending) and _ADJECTIVE.fullmatch(opening):
        return f" {more}"
    complement = _COMPLEMENT.search(f" {last}" if re.fullmatch(PREPOSITION, ending) else last)
    if complement and re.fullmatch(PREPOSITION, ending):
        return " " + complement[0].split(" ", 2)[2]
    return complement[0] if complement else ""


def _last(words: str, text: str) -> re.Match[str] | None:
    return next(reversed(list(re.finditer(rf" (?:{words})(?= )", text))), None)


def _agree(text: str) -> str:
    return re.sub(r"\ban(?= [b-df-gj-np-tv-z])", "a", re.sub(r"\ba(?= [aeio])", "an", text))
