"""What is dropped from an article, be it HTML or plain text."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

FACTS_HEADING = "Infobox"
MAX_HEADING_CHARS = 60
MIN_SENTENCE_WORDS = 5

# These also head real sections: a river has "Sources" and "Navigation", and a currency "Notes".
_EVERYDAY_HEADING = re.compile(
    r"(?:notes|references?|citations|sources|bibliography|contents|navigation):?", re.I
)
_BACK_MATTER_TERM = (
    r"(?:(?:foot|end|explanatory |informational )?notes|references?|citations|works cited"
    r"|(?:primary |secondary |general |cited |general and cited )?(?:sources|references)"
    r"|(?:selected? )?bibliography|further reading|see also|external links?|(?:table of )?contents"
    r"|navigation(?: menu)?|(?:\d+ )?comments|leave a (?:reply|comment)"
    r"|related (?:articles|pages|posts|links)|other websites)"
)
_BACK_MATTER = re.compile(rf"{_BACK_MATTER_TERM}(?:(?:,| and| &) {_BACK_MATTER_TERM})*:?", re.I)
_CITATION = re.compile(r"ISBN|doi:|https?://|Retrieved |Archived |\bpp?\. \d|\(\d{4}\)\. ")
_NUMBERED_NOTE = re.compile(r"[\^↑]|\d{1,3}[.)] ")
_SENTENCE_END = re.compile(r"[.!?:][\"”)]?(?: |$)")

_MARK = re.compile(
    r"\[(?:\d{1,3}(?:[,–-] ?\d{1,3}){0,5}|[a-z]{1,2}(?:; [a-z]{2}){0,5}"
    r"|(?:note|nb|n|fn|lower-alpha) ?\d{1,3}"
    r"|edit(?: source)?|update|src|sic|[a-z ]{1,30}(?: needed|\?)|dead link|failed verification)\]"
    r"(?::\s?\d{1,4}(?:[–-]\d{1,4})?(?!\w))?",
    re.I,
)
_INVISIBLE = re.compile(
    r"[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069"
    r"\ud800-\udfff\ufeff]"
)
_LISTEN = re.compile(r"\( ?listen ?\)|ⓘ|\(help·info\)|\^ \?")
_BRACKETS = re.compile(r"\(([^()]{0,400})\)")
_PRONUNCIATION = re.compile(r"[/\[][^/\[\]]{0,60}[ˈˌːəɪʊʌɒɛɔʃʒʁɑŋʰ][^/\[\]]{0,60}[/\]]")
_RAISED = r"[⁻⁺]?[⁰¹²³⁴-⁹]+(?:[,.⁻] ?[⁰¹²³⁴-⁹]+)*"
_RAISED_NOTE = re.compile(rf"(?:(?<=[^⁰¹²³⁴-⁹][.,;:!?”])|(?<=\b[12]\d{{3}})){_RAISED}")
# One that stands alone, and is short enough to write out.
_POWER_OF_TEN = re.compile(r"(?<![×x·⋅*] )(?<![\w.,×·⋅*])10(¹[⁰¹²]|[²³⁴-⁹])(?![,.⁻]? ?[⁰¹²³⁴-⁹])")
_EXPONENT = re.compile(rf"(?<=\d){_RAISED}")
_LOOSE_SPACE = re.compile(r"(?<=\() | (?=[,;)]|[.:](?: |$))")


def may_open_back_matter(heading: str) -> bool:
    """Is this a usual heading for references, links or comments?"""
    heading = tidy(heading)
    return len(heading) <= MAX_HEADING_CHARS and bool(_BACK_MATTER.fullmatch(heading))


def is_back_matter(heading: str, lines: Sequence[str]) -> bool:
    """A section with an everyday heading is kept if it holds more prose than citations."""
    if not _EVERYDAY_HEADING.fullmatch(tidy(heading)):
        return may_open_back_matter(heading)
    prose = sum(len(line) for line in lines if is_prose(line))
    citations = sum(len(line) for line in lines if _CITATION.search(line))
    return prose <= citations


def is_prose(line: str) -> bool:
    """Prose holds a whole sentence, where a citation or a menu has only names and titles."""
    line = tidy(line)
    if _CITATION.search(line) or _NUMBERED_NOTE.match(line):
        return False
    *sentences, _unfinished = _SENTENCE_END.split(line)
    return any(map(_is_sentence, sentences))


def _is_sentence(text: str) -> bool:
    words = text.split()
    in_lower_case = sum(word.islower() for word in words)
    return len(words) >= MIN_SENTENCE_WORDS and in_lower_case >= max(3, len(words) // 3)


def fact(label: str, values: Iterable[str]) -> str:
    """An infobox row as "Label: value; value"; empty if it has no value."""
    joined = ""
    for value in filter(None, map(tidy, values)):
        continues = not joined or joined.endswith((",", ";", ":")) or value.startswith("(")
        joined += f" {value}" if continues else f"; {value}"
    label = tidy(label).strip("•: ")
    return f"{label}:{joined}" if label and joined else ""


def tidy(line: str) -> str:
    """One line, without footnote marks, pronunciations and odd white space."""
    line = _MARK.sub("", " ".join(_INVISIBLE.sub("", line).split()))
    # A model's tokeniser reads a raised digit as a plain one, and so as a part of the number.
    line = _RAISED_NOTE.sub("", line)
    line = _POWER_OF_TEN.sub(lambda power: f"{power[0]} ({10 ** int(_lowered(power[1])):,})", line)
    line = _EXPONENT.sub(lambda power: f"^{_lowered(power[0])}", line)
    line = _BRACKETS.sub(_without_pronunciation, _LISTEN.sub("", line))
    return unicodedata.normalize("NFC", _LOOSE_SPACE.sub("", " ".join(line.split())))


def _lowered(raised: str) -> str:
    return unicodedata.normalize("NFKC", raised).replace("−", "-")


def _without_pronunciation(brackets: re.Match[str]) -> str:
    parts = []
    for part in brackets[1].split(";"):
        if _PRONUNCIATION.search(part):
            # Dates may follow a pronunciation after a mere comma.
            rest = _PRONUNCIATION.split(part)[-1].lstrip(", ")
            part = f" {rest}" if any(map(str.isdigit, rest)) else ""
        if part.strip():
            parts.append(part)
    return f"({';'.join(parts)})" if parts else ""
