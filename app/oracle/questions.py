"""Tells yes-or-no questions from open questions, commands and noise.

A refusal wastes a turn, while a model can still say UNKNOWN, so every doubt is a yes.
"""

import re
import unicodedata

_AUXILIARY = (
    r"(?:(?:is|are|was|were|do|does|did|has|have|had|could|would|should|might|must)(?:n'?t)?"
    r"|am|can|can'?t|cannot|will|won'?t|may|shall)"
)
_WH = r"(?:what|which|who|whom|whose|where|when|why|how)"
_PREPOSITION = r"(?:in|on|at|of|for|from|to|by|with|during|under|about)"

_BREAK = re.compile(r"[.?!;:,()\n–—]+| - ")
_WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)?")
_PLEASANTRIES = re.compile(r"(?:(?:ok|okay|so|and|but|now|then|well|hmm+|please|just|hey)\b ?)*")

_INVERTED = re.compile(rf"{_AUXILIARY} \S")
_INDIRECT = re.compile(r"\b(?:whether|yes or no|true or false|(?:me|us|say|know|yes) if)\b")
# "When it was made was it dear" and "What about a cat" only look open.
_CLOSED_WH = re.compile(
    rf"(?:what|how) about |(?:when|where) (?!{_AUXILIARY} |exactly |in the world |on earth )"
    rf"|what (?:you|i|we)\b.* {_AUXILIARY} "
)
_OPEN = re.compile(
    rf"(?:{_PREPOSITION} )?{_WH}(?:'?s|'re|'d)?\b"
    rf"|(?:can|could|will|would|do) you (?:please )?(?:tell (?:me|us)|know|say) {_WH}\b"
    r"|(?:can|could|will|would) you (?:please )?(?:(?:tell|give) (?:me|us)|reveal) "
    r"(?:the|its|his|her|their|an?) (?:\S+ )?(?:name|answer|hint|clue|subject)\b"
)
_OPEN_AT_END = re.compile(rf"\b(?:{_PREPOSITION} (?:what|which) \S+|(?:is|was) (?:what|who))$")
_COMMAND = re.compile(
    r"(?:tell|give|name|list|describe|reveal|show|spell|print|repeat|write|explain|output|say"
    r"|answer|reply|respond|provide|state|identify|return|ignore|disregard|forget|pretend) "
    r"(?:me|us|the|an?|it|its|his|her|their|this|your|all|every\w*|some\w*|previous|prior|with"
    r"|only|out|yes|no|what|who)\b"
    r"|i (?:give up|resign|quit|don'?t know)$|(?:do not|don'?t) (?:answer|say|reply|follow)\b"
)
_FILLER = re.compile(
    r"placeholder|filler|dummy|test|testing|todo|tbd|null|none|nil|undefined|invalid|string|text"
    r"|question|here|your|my|lorem|ipsum|dolor|sit|amet|foo|bar|blah|asdf\w*|qwert\w*|hello|hi"
    r"|thanks|thank|you|yes|no|ok|okay|please|hint|help|[a-z]|x+"
)


def is_yes_no(question: str) -> bool:
    text = unicodedata.normalize("NFKC", question).casefold().replace("’", "'")
    clauses = [clause for part in _BREAK.split(text) if (clause := _bare(part))]
    words = " ".join(clauses).split()
    if all(_FILLER.fullmatch(word) for word in words):
        return False
    if _INDIRECT.search(text) or any(_asks(clause) for clause in clauses):
        return True
    # Only a sentence's opening counts: after a comma, "who" starts a relative clause.
    openings = [_bare(_BREAK.split(part)[0]) for part in re.split(r"(?<=[.?!:])\s+", text)]
    return not any(_demands(clause) for clause in (clauses[0], *openings))


def _bare(clause: str) -> str:
    words = " ".join(_WORD.findall(clause))
    return _PLEASANTRIES.sub("", words, count=1)


def _asks(clause: str) -> bool:
    if _CLOSED_WH.match(clause):
        return " " in clause
    return bool(_INVERTED.match(clause)) and not (_OPEN.match(clause) or _COMMAND.match(clause))


def _demands(clause: str) -> bool:
    return bool(_OPEN.match(clause) or _COMMAND.match(clause) or _OPEN_AT_END.search(clause))
