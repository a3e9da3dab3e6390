"""Spells out each side of an "or", which an inference model would otherwise read as "and"."""

import re

from app.oracle.embedded.words import ARTICLE, AUXILIARY, PREPOSITION, classes, is_infinitive

MAX_ALTERNATIVES = 6

# Stands for the subject while a sentence is rearranged, since a name may hold "or" or a comma.
SUBJECT = "\ue000"

_OR = re.compile(r",? (?:and/)?or ")
_NOT_A_CHOICE = re.compile(r"\bor (?:later|earlier|more|less|fewer|so|after|before)\b")
_CLAUSE = re.compile(rf"(is|was|does|did|has|can) (?:(?:he|she|it|they|{SUBJECT}) )?(.*)")
_ADJECTIVE = re.compile(r"[\w-]+(?:al|ic|an|ary|ous|ive|ish|ese|ern)")
_PROPER_ADJECTIVE = re.compile(rf" (?:{ARTICLE}) [A-Z]\w+(?= [a-z]+$)")
_INFINITIVE = re.compile(r" to (\w+)(?= )")
_COMPLEMENT = re.compile(rf" (?!of state)(?:{PREPOSITION}|who|that|which) .*")
_VERB = re.compile(r" (?:does|did|can)(?: \w+ly)?(?= (\w+))")
# Verbs with one object: "did build or sail a ship", "used for cutting, folding or gluing paper".
_VERBS = re.compile(
    r" (?:does|did|can|to|for|with|in)(?: \w+ly| ever)? "
    r"(?P<verbs>\w+(?:, \w+)*,? or (?!(?:have|be|become|play|wear) )(?:\w+ly )?[\w-]+)"
    r"(?= (?P<next>\w+))"
)
_PARTICIPLE = r"\w{3,}ed|made|built|known|born"
_OWN_COMPLEMENT = re.compile(rf"^(?:an? )?(?:piece|part) of |^(?:{_PARTICIPLE}) by ")


def alternatives(sentence: str) -> list[str]:
    """From "X is a poet or painter of Peru" to "X is a poet of Peru", "X is a painter of Peru"."""
    if _NOT_A_CHOICE.search(sentence):
        return []
    wholes = _each_verb(sentence)
    sides = [side for whole in wholes for side in _sides(whole) or [whole]] or _sides(sentence)
    return sides[:MAX_ALTERNATIVES]


def _each_verb(sentence: str) -> list[str]:
    for found in _VERBS.finditer(sentence):
        verbs = re.split(r",? or |, ", found["verbs"])
        has_article = re.fullmatch(ARTICLE, found["next"])
        # Without an article, "does fly or lay eggs" may give each verb its own object, or none.
        if found[0].startswith((" does", " did", " can")) and not has_article:
            continue
        bare = [verb.rpartition(" ")[2] for verb in verbs]
        if all(map(is_infinitive, bare)) or all(verb.endswith("ing") for verb in bare):
            start, end = sentence[: found.start("verbs")], sentence[found.end() :]
            return [start + verb + end for verb in verbs]
    return []


def _sides(sentence: str) -> list[str]:
    head, *rest = _OR.split(sentence)
    if not rest:
        return []
    first, *others = head.split(", ")
    others += [side for part in rest for side in part.split(", ")]
    last = others.pop()
    if clause := _CLAUSE.fullmatch(last):
        sides = [head, f"{SUBJECT} {clause[1]} {clause[2]}"]
    elif last.endswith(" of one") and (article := _last(ARTICLE, first)):  # "a tool or part of one"
        sides = [
            head,
            f"{_stem(first, last)} {last.removesuffix(' one')}{first[article.start() :]}",
        ]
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
    if other.isalpha() and other.islower() and (shared := _PROPER_ADJECTIVE.search(first)):
        return first[: shared.end()]  # "a French poet or painter"
    if re.fullmatch(_PARTICIPLE, opening) and re.match(rf"(?:{PREPOSITION}) ", more):
        kinds = rf"\w+ly|{AUXILIARY}|be"
    else:
        kinds = rf"{ARTICLE}|{PREPOSITION}|{AUXILIARY}|(?<=for )\w+ing"
    found, verb = _last(kinds, first), _VERB.search(first)
    left_open = re.search(rf" (?:{PREPOSITION})$", first)
    if verb and (left_open or re.match(rf"(?:{ARTICLE}) ", more)):  # the other has its own verb
        return first[: verb.end()]
    if verb and found and found.start() == verb.start():
        is_object = len(first[verb.end() :].split()) > 1 and opening not in ("have", "use")
        return first[: verb.end(1) if is_object else verb.end()]
    purpose = found and _INFINITIVE.match(first, found.start())
    if purpose and is_infinitive(purpose[1]) and not (more and is_infinitive(opening)):
        return first[: purpose.end()]  # "used to give light or heat"
    return first[: found.end()] if found else first.rpartition(" ")[0]


def _shared_end(side: str, last: str) -> str:
    """The end of the last side, which belongs to this one too."""
    ending, (opening, _, more) = side.rpartition(" ")[2], last.partition(" ")
    alike = _ADJECTIVE.fullmatch(ending) and _ADJECTIVE.fullmatch(opening)
    lacks_noun = classes(ending) == {"ADJ"} and not re.search(rf"(?:{AUXILIARY}|ly) \S+$", side)
    if more and (lacks_noun or (alike and classes(ending) != {"NOUN"})):
        return f" {more}"
    if _OWN_COMPLEMENT.search(last) and "NOUN" in classes(ending):
        return ""
    complement = _COMPLEMENT.search(f" {last}" if re.fullmatch(PREPOSITION, ending) else last)
    if complement and re.fullmatch(PREPOSITION, ending):
        return " " + complement[0].split(" ", 2)[2]
    return complement[0] if complement else ""


def _last(words: str, text: str) -> re.Match[str] | None:
    return next(reversed(list(re.finditer(rf" (?:{words})(?= )", text))), None)


def _agree(text: str) -> str:
    return re.sub(r"\ban(?= [b-df-gj-np-tv-z])", "a", re.sub(r"\ba(?= [aeio])", "an", text))
