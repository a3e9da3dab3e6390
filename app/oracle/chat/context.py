"""What a sentence needs around it to be read rightly, out of its article."""

import re
from dataclasses import replace
from functools import lru_cache

from retrieval.documents import Document, Passage
from retrieval.passages import mentions, split
from subjects.subject import Subject

LONGEST_HEADING = 70  # code points
LONGEST_CONTEXT = 480
CACHED_HEADINGS = 256

_EARLY_HE = re.compile(r"(?:\S+ ){0,5}?(?:he|she|his|her)\b", re.I)
_EARLY_IT = re.compile(r"(?:\S+ ){0,2}?(?:it|its|they|their)\b", re.I)
_HEADING = re.compile(rf"^(?!.*: ).{{2,{LONGEST_HEADING}}}(?<![.!?,;:\"”\]])$(?=\n.{{100}})", re.M)


@lru_cache(CACHED_HEADINGS)
def heading(passage: Passage) -> str:
    """The last short line before it that opens a paragraph and is no sentence or table row."""
    found = _HEADING.findall(passage.document.text, 0, passage.start + 100)
    return found[-1] if found else ""


def with_antecedent(subject: Subject, passage: Passage) -> Passage:
    """Reaches back in the paragraph to a sentence that says who "he" is, if there is room."""
    pronoun = _EARLY_HE if _tells_of_someone(passage.document) else _EARLY_IT
    while pronoun.match(passage.text) and not mentions(subject, passage):
        before = [each for each in split(passage.document) if each.start < passage.start][-1:]
        wider = replace(passage, start=before[0].start) if before else passage
        if not before or "\n" in wider.text or len(wider.text) > LONGEST_CONTEXT:
            break
        passage = wider
    return passage


def _tells_of_someone(document: Document) -> bool:
    """Whether more of its sentences open with "he" or "she" than with "it" or "they"."""
    sentences = [each.text for each in split(document)]
    return sum(bool(_EARLY_HE.match(s)) - bool(_EARLY_IT.match(s)) for s in sentences) >= 0
