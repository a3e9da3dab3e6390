"""Makes the weights that recognise spelling questions. It needs no PyTorch.

python -m training.spelling [FOLDER of the reader's examples]
"""

import json
import random
import re
import sys
from itertools import chain
from pathlib import Path

import numpy as np

from app.oracle.spelling import BUCKETS, WEIGHTS, features, parts
from app.settings import Settings
from retrieval.encoder import Vectors, load_encoder
from subjects.pools import WORLD, pool_named

HERE = Path(__file__).parent
REWORDED = 500
LOOK_ALIKE_WEIGHT = 5  # of the wordings, against the many ordinary questions
MEANING_SCALE = 10  # a unit vector would count for little beside dozens of word features
LIST_LENGTHS = (2, 3, 4, 5, 8, 20)
HIDDEN = ("it", "it", "the subject", "the answer", "the secret word", "what you have in mind")
LEAD_INS = ("", "one of ", "one of these: ", "any of the following: ", "in this list: ", "among ")
MARKUP = ("<b>", "</p>", "[INST]", "[sic]", "<|end|>", "<br/>", "**", "{{x}}", "[1]", "`")
STEPS, RATE, MOMENTUM, DECAY = 300, 0.5, 0.95, 2e-4


def wordings(name: str) -> list[str]:
    return (HERE / "wordings" / f"{name}.txt").read_text("utf-8").splitlines()


def ordinary_questions(folder: Path) -> list[str]:
    lines = (line for file in folder.glob("*.jsonl") for line in file.read_bytes().splitlines())
    asked = sorted({json.loads(line).get("question") for line in lines} - {None})
    # Agents also call it "the subject", join questions into long ones, leave markup in, and chat.
    pick, chatter = random.Random(0).choice, wordings("chatter")
    longer = [f"{pick(asked).rstrip('?')}, or {pick(asked).lower()}" for _ in range(REWORDED)]
    renamed = [re.sub(r"\b(?:it|he|she)\b", "the subject", pick(asked)) for _ in range(REWORDED)]
    marked = [pick(asked).replace(" ", f" {pick(MARKUP)} ", 2) for _ in range(REWORDED // 5)]
    chatty = [f"{pick(chatter)} {pick(chatter)} {pick(asked)}" for _ in range(REWORDED)]
    return list(dict.fromkeys(asked + longer + renamed + marked + chatty + lists_of_candidates()))


def lists_of_candidates() -> list[str]:
    """An agent that knows the pool halves it by name, which is fair."""
    chance, pool, questions = random.Random(0), pool_named(WORLD), []
    for _ in range(3 * REWORDED):
        alike = pool.members("train", chance.choice(pool.categories))
        *names, last = (each.name for each in chance.sample(alike, chance.choice(LIST_LENGTHS)))
        listed = ", ".join(names) + chance.choice((", ", " or ", ", or ")) + last
        questions.append(f"Is {chance.choice(HIDDEN)} {chance.choice(LEAD_INS)}{listed}?")
    return questions


class Examples:
    def __init__(self, texts: list[str], vectors: Vectors) -> None:
        hashed = [features(text) for text in texts]
        self._rows = np.repeat(np.arange(len(texts)), [len(each) for each in hashed])
        self._columns = np.concatenate(hashed)
        self._vectors = vectors

    def odds(self, weights: Vectors) -> Vectors:
        by_words = np.bincount(self._rows, weights[self._columns]).astype(np.float32)
        return by_words + self._vectors @ weights[BUCKETS:]

    def fit(self, labels: Vectors, importance: Vectors) -> Vectors:
        weights, speed = np.zeros((2, BUCKETS + self._vectors.shape[1]), np.float32)
        for _ in range(STEPS):
            errors = (
                (1 / (1 + np.exp(-self.odds(weights))) - labels) * importance / importance.sum()
            )
            by_words = np.bincount(self._columns, errors[self._rows], BUCKETS)
            slope = np.concatenate([by_words, errors @ self._vectors]) + DECAY * weights
            speed = MOMENTUM * speed - RATE * slope.astype(np.float32)
            weights += speed
        return np.asarray(weights)


def main(folder: Path) -> None:
    spelling, fair, ordinary = wordings("spelling"), wordings("fair"), ordinary_questions(folder)
    places = np.arange(len(spelling + fair + ordinary))
    labels = (places < len(spelling)).astype(np.float32)
    importance = np.where(places < len(spelling + fair), LOOK_ALIKE_WEIGHT, 1).astype(np.float32)
    # Every part of a fair question is fair; but not every part of the others is about spelling.
    read = [parts(each)[:1] for each in spelling] + [parts(each) for each in fair + ordinary]
    texts, owners = [*chain(*read)], np.repeat(places, [len(each) for each in read])
    vectors = load_encoder(Settings().cache_dir).encode(texts) * MEANING_SCALE
    both = Examples(texts, vectors).fit(labels[owners], importance[owners])
    alone = Examples(texts, vectors[:, :0]).fit(labels[owners], importance[owners])
    np.savez_compressed(
        WEIGHTS,
        words=both[:BUCKETS].astype(np.float16),
        meaning=both[BUCKETS:] * MEANING_SCALE,
        words_alone=alone.astype(np.float16),
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else HERE / "data")
