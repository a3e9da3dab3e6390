"""Tells yes-or-no questions from open questions, commands and noise; and finds those on spelling.

On a sealed board, questions about the letters, length or sound of a name would let an agent halve
a word list instead of playing. Both verdicts rest on the question alone, so they tell nothing about
the subject. Each is a logistic regression on its words and its vector, or without an encoder on the
words alone. `python -m training.screening` makes the weights. These calls block while they encode.
"""

import re
import unicodedata
import zlib
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from retrieval.encoder import Encoder, Vectors
from subjects.text import fold

WEIGHTS = Path(__file__).with_name("screening.npz")
BUCKETS = 2**16
WINDOW = 16  # words; a longer sentence is also read in parts, so that padding hides nothing
PART_HANDICAP = 2.5  # in log odds: each part, out of context, is one more chance of a false alarm
# In log odds. A refusal wastes a turn, and a model can still say UNKNOWN, so doubt is let through.
SURE_OF_NO_QUESTION = 1.3
RUN = 4  # letters

_LOOKALIKES = str.maketrans("аеорсухіѕјԁɡαεορ013457", "aeopcyxisjdgaeopoieast")


def is_yes_no(question: str, encoder: Encoder | None = None) -> bool:
    """Whether any of its sentences may be one, so that no preamble hides a question."""
    texts = sentences(question)
    return bool(texts and _odds("open", texts, encoder).min() < SURE_OF_NO_QUESTION)


def is_spelling_question(question: str, encoder: Encoder | None = None) -> bool:
    odds = _odds("spelling", parts(question), encoder)
    odds[1:] -= PART_HANDICAP
    return bool(odds.max() > 0)


def sentences(question: str) -> list[str]:
    """Undisguised, and without those that have no letter or digit."""
    found = re.split(r"[?!] |(?<=\w\w)\. |(?<=\W)\. |\. (?=\w\w+ )", _undisguised(question))
    return [each.rstrip("?!. ") for each in found if any(map(str.isalnum, each))]


def parts(question: str) -> list[str]:
    """The question, undisguised; then its clauses, and stretches of the long ones."""
    whole = _undisguised(question)
    found = [whole]
    for sentence in map(
        str.split, re.split(r"(?<=[?!;]) |(?<=\w\w\.) |, (?:and|or|but|so) ", whole)
    ):
        starts = range(0, max(1, len(sentence) - WINDOW // 2), WINDOW // 2)
        found += [" ".join(sentence[at : at + WINDOW]) for at in starts if len(sentence) > 2]
    return list(dict.fromkeys(each.rstrip("?!. ") for each in found))


def features(text: str) -> list[int]:
    """Hashes of a constant, and of its words, pairs of words and runs of letters."""
    # Which letter or number is asked about makes no difference.
    words = re.findall(r"[a-z]+|\S", re.sub(r"(?<![\w'’])[b-z]\b", "x", re.sub(r"\d+", "0", text)))
    runs = [f"#{w}#"[at : at + RUN] + "*" for w in words for at in range(len(w) + 3 - RUN)]
    pairs = map(" ".join, pairwise(["^", *words, "$"]))
    named = {"", *words, *pairs, *runs}
    return sorted({zlib.crc32(name.encode()) % BUCKETS for name in named})


def _odds(kind: str, texts: list[str], encoder: Encoder | None) -> Vectors:
    weights = _weights()
    by_words = weights[f"{kind}_words" if encoder else f"{kind}_words_alone"]
    odds = np.array([by_words[features(text)].sum() for text in texts])
    if encoder:
        odds += encoder.encode(texts) @ weights[f"{kind}_meaning"]
    return odds


def _undisguised(question: str) -> str:
    visible = "".join(
        c for c in fold(question) if unicodedata.category(c) not in ("Cf", "Mn", "Cs")
    )
    return " ".join(re.sub(r"\w+", _latin, visible).split()).rstrip("?？؟。!. ")


def _latin(word: re.Match[str]) -> str:
    """Digits and foreign letters among Latin ones are taken for those that they look like."""
    disguised = re.search("[a-z]", word[0]) and not re.fullmatch(r"\d+(?:st|nd|rd|th|s)", word[0])
    return word[0].translate(_LOOKALIKES) if disguised else word[0]


@cache
def _weights() -> dict[str, Vectors]:
    with np.load(WEIGHTS) as file:
        return {name: values.astype(np.float32) for name, values in file.items()}
