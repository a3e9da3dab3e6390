"""What the inference model's vocabulary tells of a word.

It holds some 100,000 words and names whole, numbered from the most frequent, and slips in pieces.
"""

import math

from app.oracle.embedded.models import Models

NAME_BIAS = 2  # headlines capitalise common words too


def is_word(models: Models, word: str) -> bool:
    return len(word) > 1 and min(_rarity(models, word), _rarity(models, word.title())) < math.inf


def is_common(models: Models, word: str) -> bool:
    """Whether it is usual in lower case, as "duck" is and "donald" is not."""
    return _rarity(models, word) < NAME_BIAS * _rarity(models, word.title())


def _rarity(models: Models, word: str) -> float:
    tokens = models.nli.vocabulary.words(word, 2)
    return tokens[0] if len(tokens) == 1 else math.inf
