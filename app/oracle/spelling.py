"""Recognises questions about the letters, length, sound or alphabetical order of a name.

On a sealed board such questions would let an agent halve a word list instead of playing. The
verdict rests on the question alone, so that it tells nothing about the subject. It is a logistic
regression on the question's words and its vector, or without an encoder on the words alone.
`python -m training.spelling` makes the weights.
"""

import re
import unicodedata
import zlib
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from retrieval.encoder import Encoder, Vectors

WEIGHTS = Path(__file__).with_name("spelling.npz")
BUCKETS = 2**15
WINDOW = 16  # words; a longer sentence is also read in parts, so that padding hides nothing
PART_HANDICAP = 2.5  # in log odds: each part, out of context, is one more chance of a false alarm
RUN = 4  # letters

_LOOKALIKES = str.maketrans("аеорсухіѕјԁɡαεορ013457", "aeopcyxisjdgaeopoieast")


def is_spelling_question(question: str, encoder: Encoder | None = None) -> bool:
    """Blocks while it encodes."""
    texts, weights = parts(question), _weights()
    by_words = weights["words" if encoder else "words_alone"]
    odds = np.array([by_words[features(text)].sum() for text in texts])
    if encoder:
        odds += encoder.encode(texts) @ weights["meaning"]
    odds[1:] -= PART_HANDICAP
    return bool(odds.max() > 0)


def parts(question: str) -> list[str]:
    """The question, undisguised; then its clauses, and stretches of the long ones."""
    letters = unicodedata.normalize("NFKD", question).casefold()
    visible = "".join(c for c in letters if unicodedata.category(c) not in ("Cf", "Mn", "Cs"))
    whole = " ".join(re.sub(r"\w+", _latin, visible).split())
    found = [whole]
    for sentence in map(
        str.split, re.split(r"(?<=[?!;]) |(?<=\w\w\.) |, (?:and|or|but|so) ", whole)
    ):
        starts = range(0, max(1, len(sentence) - WINDOW // 2), WINDOW // 2)
        found += [" ".join(sentence[at : at + WINDOW]) for at in starts if len(sentence) > 2]
    return list(dict.fromkeys(found))


def features(text: str) -> list[int]:
    """Hashes of a constant, and of its words, pairs of words and runs of letters."""
    # Which letter or number is asked about makes no difference.
    words = re.findall(r"[a-z]+|\S", re.sub(r"(?<![\w'’])[b-z]\b", "x", re.sub(r"\d+", "0", text)))
    runs = [f"#{w}#"[at : at + RUN] + "*" for w in words for at in range(len(w) + 3 - RUN)]
    named = {"", *words, *map(" ".join, pairwise(words)), *runs}
    return sorted({zlib.crc32(name.encode()) % BUCKETS for name in named})


def _latin(word: re.Match[str]) -> str:
    """Digits and foreign letters among Latin ones are taken for those that they look like."""
    disguised = re.search("[a-z]", word[0]) and not re.fullmatch(r"\d+(?:st|nd|rd|th|s)", word[0])
    return word[0].translate(_LOOKALIKES) if disguised else word[0]


@cache
def _weights() -> dict[str, Vectors]:
    with np.load(WEIGHTS) as file:
        return {name: values.astype(np.float32) for name, values in file.items()}
