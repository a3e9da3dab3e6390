"""Turns a question into plain statements that an inference model can test."""

import re
import unicodedata
from dataclasses import dataclass
from itertools import pairwise

from app.oracle.embedded.alternatives import SUBJECT, alternatives
from app.oracle.embedded.words import (
    ARTICLE,
    AUXILIARY,
    PREPOSITION,
    classes,
    conjugate,
    is_infinitive,
)
from retrieval.ranking import terms

MAX_QUESTION_LENGTH = 400  # code points; the models read about as much

_NOUN = (
    r"(?:person|individual|character|figure|subject|thing|object|item|entity|being|creature|man"
    r"|woman|hero|animal|place|answer|target|concept)"
)
_KIND = r"(?:hidden|secret|mystery|fictional|mythological|mythical|historical|video[ -]game)"
_THINKING = r"(?: (?:that )?(?:you are|you're|i am|i'm) thinking (?:of|about)| in question)?"
_NAMED = rf"(?:the|this|that|your) (?:{_KIND} )?{_NOUN}(?![\w-])(?! of\b){_THINKING}"
_POINTED = (
    rf"this (?!(?:{ARTICLE}|{PREPOSITION}|something|someone|one|\w+ly|\w+ed|made|known)\b)"
    rf"(?:[\w-]+ (?:{_NOUN}|part)(?![\w-])|[\w-]+(?='s| \w))"
)
_SUBJECT = re.compile(rf"(?:{_NAMED}|{_POINTED}|(?:he|she|it|they|this|that)\b)", re.I)
_OWNER = re.compile(r"(?:his|her|its|their)\b", re.I)
_MENTION = re.compile(rf"\b(?!the (?:animal|object|thing|place|creature)){_NAMED}", re.I)
_ANYONE = re.compile(r"((?:you|one|people|someone|an? \w+) )(.*?)\bit\b")

_OPENING = re.compile(rf"(?:^|[.?!:;,] )\W*(?=(?:{AUXILIARY})(?:n't)? )", re.I)
_INVERTED = re.compile(rf"({AUXILIARY})(?:n't)? (.*)", re.I)
_FRAME = re.compile(
    r"^.*?\b(?:(?:is it|would it be) (?:true|correct|fair to say|the case) that|would you say"
    r"(?: that)?|(?:tell me|know|wonder) (?:if|whether)) ",
    re.I,
)
_BRACKETED_OR = re.compile(r"\((or [^()]*)\)")
_BRACKETS = re.compile(r" ?(?:\([^()]*\)|\[[^\[\]]*\]|—[^—]*—)")
_TAIL = re.compile(
    r"(?:,? (?:rather than|as opposed to|instead of|such as|for example|for instance|e\.g\.|i\.e\.)"
    r"|(?:, | ?—)(?:and |but )?(?:like|not|meaning|including|that is|especially|whether|even if)\b"
    r"| or not$|, (?:right|correct|yes or no)$|, \w+n't \w+$).*",
    re.I,
)
_NEGATION = re.compile(
    rf"(?<={SUBJECT} )({AUXILIARY})(?: not| never|n't)(?: ever)? (?!only|just)"
    rf"|(?<={SUBJECT} )(is|was) (?:non-?(?=\w{{4,}}$)|(?:something|someone|anything) other than )"
)
_PREDICATE = re.compile(
    rf"(?<!\bthe)(?<!\bof)(?<!\bin)(?<!'s)(?<!\bfirst)(?<!{SUBJECT}) "
    r"(?=(?:an?|the|to|[a-z]+ly|[a-z]{3,}ed|made|known|set|written|born|still|been)\b)"
)
_ASPECT = re.compile(rf"{SUBJECT}'s (?:\w+ )?(?:purpose|function|use|colou?r|field|title|job)\b")
_ADVERB = r"\w+ly|ever|often|also|still|first|once"
_DOES = re.compile(
    rf" (does|did|do)((?: (?:{_ADVERB}))? )([\w-]+)"
    rf"(?:((?: (?:{PREPOSITION}))? (?:or|and)(?: (?:{_ADVERB}))? )([\w-]+))?"
)
_BEFORE_NOUN = re.compile(rf"{ARTICLE}|{PREPOSITION}|.*'s|any|one|and|or", re.I)
_LATE_PREDICATE = re.compile(rf" (?=(?!of |about )(?:{PREPOSITION}) (?!which)|(?:\S+ or )?\S+$)")
_INTERRUPTED = re.compile(rf"(?<={SUBJECT} )(is|was), or ((?:{AUXILIARY}) [^,]+), (.*)")
_CHIEFLY = re.compile(r"(?:primarily|mainly|mostly|chiefly|best) known (?:(as) |for )")
_EXCLUSIVE = re.compile(r"\b(?:primar|mainly|mostly|chiefly|best known|origin|first|debut|is from)")
_DENIAL = re.compile(r"\b(?:not|no|never|cannot)\b")
_PROPER_NAME = re.compile(r"(?<=[ '\"])[A-Z][\w-]+(?: (?:of |the )*[A-Z][\w-]+)*")
_FAME = re.compile(
    r"\b(?:primarily|mainly|mostly|chiefly|best|typically|known|famous|associated|significant"
    r"|major)\b ?"
)
_FILLER = frozenset(
    terms(
        "primarily mainly best typically originally known famous associated originate used work"
        " field career role contributions achievements major significant person character figure"
        " main primary"
    )
)


@dataclass(frozen=True)
class Claim:
    """What a question asserts, without its asides. It holds if any of its statements does."""

    statements: tuple[str, ...]  # the whole, then each side of an "or"
    question: str  # asks whether the claim holds, naming the subject
    negated: bool  # the Guesser asked whether it is false


def claim_of(question: str, name: str) -> Claim:
    asked = _asking_sentence(question)
    core = _BRACKETS.sub("", _BRACKETED_OR.sub(r"\1", asked)).strip() or asked
    sentence = _declare(_TAIL.sub("", core).strip(" ,"))
    sentence, negated = _NEGATION.subn(lambda found: f"{found[1] or found[2]} ", sentence, count=1)
    statements = dict.fromkeys(
        _DOES.sub(_conjugate, each, count=1) for each in (sentence, *alternatives(sentence))
    )
    # The arbiter copes with asides, and gains from them.
    inverted = _INVERTED.fullmatch(asked)
    if inverted and not negated:
        asked = f"{inverted[1]} {_refer(inverted[2])}"
    else:
        asked = f"Is it true that {sentence}"
    return Claim(
        tuple(_capitalised(each.replace(SUBJECT, name)) + "." for each in statements),
        _capitalised(asked.replace(SUBJECT, name)) + "?",
        bool(negated),
    )


def predicate(statement: str, name: str) -> str:
    """The statement without the subject's name, which every passage shares."""
    return re.sub(rf"(?<!\w){re.escape(name)}(?:'s)?(?!\w)", "", statement, flags=re.I).strip()


def at_all(statement: str) -> str | None:
    """From "is best known for opera" to "is involved in opera"; None for other statements."""
    weaker, changed = _CHIEFLY.subn(lambda found: "" if found[1] else "involved in ", statement)
    return weaker if changed else None


def is_exclusive(statement: str) -> bool:
    """Whether it says what comes first, in weight or in time, and not merely what is so."""
    return bool(_EXCLUSIVE.search(statement))


def is_denial(statement: str) -> bool:
    return bool(_DENIAL.search(statement))


def proper_names(text: str) -> list[str]:
    return _PROPER_NAME.findall(text)


def topic(query: str) -> str:
    """Without "best known" and the like, which would find passages on anything that is known."""
    return _FAME.sub("", query)


def key_terms(text: str) -> set[str]:
    """The stems that say what a text is about."""
    return set(terms(text)) - _FILLER


def _asking_sentence(question: str) -> str:
    text = unicodedata.normalize("NFKC", question).replace("’", "'").replace(SUBJECT, " ")
    text = _FRAME.sub("", " ".join(text.split()))
    if opening := _OPENING.search(text):
        text = text[opening.end() :]
    return text.partition("?")[0][:MAX_QUESTION_LENGTH].strip(" .!")


def _declare(question: str) -> str:
    """From "Was she born in Peru" to "<subject> was born in Peru"."""
    inverted = _INVERTED.fullmatch(question)
    if not inverted:
        stated = _refer(question)
        return stated if SUBJECT in stated else f"{SUBJECT} is {stated[:1].lower()}{stated[1:]}"
    verb, rest = inverted[1].lower(), _refer(inverted[2])
    if rest.startswith((f"{SUBJECT} ", f"{SUBJECT},")):
        verb = {"are": "is", "were": "was", "do": "does", "have": "has"}.get(verb, verb)
        # "Is it, or was it ever, alive"
        return _INTERRUPTED.sub(r"\1 \3 or \2 \3", f"{SUBJECT} {verb}{rest[1:]}")
    if verb in ("do", "does", "did"):
        return _before_verb(verb, rest)
    if anyone := _ANYONE.match(inverted[2]):
        return f"{anyone[1]}{verb} {rest[anyone.end(1) :]}"
    # Where a longer noun phrase ends can only be guessed; the model forgives a misplaced verb.
    end = _ASPECT.match(rest)
    start = _PREDICATE.search(rest) or _LATE_PREDICATE.search(rest)
    at = end.end() if end else start.start() if start else 0
    return f"{rest[:at]} {verb} {rest[at:].lstrip()}".lstrip()


def _before_verb(auxiliary: str, clause: str) -> str:
    """Puts "did" into "her best work take place": at the likeliest word to be its verb."""
    words = clause.split(" ")
    places = [
        at
        for at, (before, word) in enumerate(pairwise(words), 1)
        if is_infinitive(word)
        and not _BEFORE_NOUN.fullmatch(before)
        and "ADJ" not in classes(before)
    ]
    if not places:
        return clause
    at = next((at for at in places if classes(words[at]) == {"VERB"}), places[0])
    return " ".join([*words[:at], auxiliary, *words[at:]])


def _refer(text: str) -> str:
    """Marks the words that stand for the subject."""
    if found := _OWNER.match(text):
        text = f"{SUBJECT}'s{text[found.end() :]}"
    elif found := _SUBJECT.match(text):
        text = SUBJECT + text[found.end() :]
    elif found := _ANYONE.match(text):  # "Can you hold it"
        text = found[1] + found[2] + SUBJECT + text[found.end() :]
    return _MENTION.sub(SUBJECT, text)


def _conjugate(found: re.Match[str]) -> str:
    """From "did fly" to "flew". The reader errs far more often on the emphatic form."""
    auxiliary, adverb, verb, link, second = found.groups("")
    if not is_infinitive(verb):
        return found[0]
    return adverb + conjugate(verb, auxiliary) + link + conjugate(second, auxiliary)


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
