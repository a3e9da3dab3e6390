"""Makes the weights that screen questions. It needs no PyTorch.

python -m training.screening
"""

import re
import string
from collections.abc import Sequence
from random import Random

import numpy as np

from app.oracle.screening import BUCKETS, WEIGHTS, features, parts, sentences
from app.settings import Settings
from retrieval.encoder import Encoder, Vectors, load_encoder
from training.derived_questions import naming
from training.labelled import rows, train_subjects, wordings

ORDINARY, REWORDED = 7000, 500
LOOK_ALIKE_WEIGHT = 5  # of the wordings, against the many ordinary questions
# A unit vector would count for little beside dozens of word features. Whether a question is open
# turns more on its words than on its meaning.
MEANING_SCALES = {"spelling": 10, "open": 4}
CALLED = ("the subject", "this person", "the person", "this character", "the character", "they")
CONDITIONS = (
    "When it is used",
    "When he was young",
    "Where it comes from",
    "When it was new",
    "If so",
)
OPENERS = (
    "Why",
    "When",
    "Where",
    "How",
    "How often",
    "In what way",
    "How many times",
    "In which year",
    "How long",
    "So why",
    "What",
)
MARKUP = ("<b>", "</p>", "[INST]", "[sic]", "<|end|>", "<br/>", "**", "{{x}}", "[1]", "`")
STEPS, RATE, MOMENTUM, DECAY = 300, 0.5, 0.95, 2e-4

Weighted = list[tuple[str, float]]


def ordinary_questions(chance: Random) -> list[str]:
    """The reader's questions that have an answer, and what else agents make of such questions."""
    answered = {
        row["question"] for row in rows("data") if row.get("answer", "UNKNOWN") != "UNKNOWN"
    }
    asked, subjects, pick = (
        chance.sample(sorted(answered), ORDINARY),
        train_subjects(),
        chance.choice,
    )
    on_people = [each for each in asked if re.search(r"\b(?:he|she)\b", each)]
    short = [
        each for each in sorted(answered) if re.fullmatch(r"(?:Is|Was) \w+ \S+(?: \S+)?", each)
    ]
    made = []
    for _ in range(REWORDED):
        subject = pick(subjects)
        alike = [each for each in subjects if each.category == subject.category]
        made += [
            f"{pick(asked).rstrip('?')}, or {pick(asked).lower()}",
            re.sub(r"\b(?:it|he|she)\b", pick(CALLED), pick(asked)),
            re.sub(r"\b(?:he|she)\b", pick(CALLED), pick(on_people)),
            pick(asked).replace(" ", f" {pick(MARKUP)} ", 2),
            pick(subject.dossier).replace(subject.name, "it"),
            subject.name,
            pick(wordings("odd")).format(subject.name.lower()),
            "Is it a " + ", a ".join(pick(subjects).name.lower() for _ in range(5)),
            *(re.sub(r"^(?:Is|Was) (?:it|he|she) (?:an? )?", "", pick(short)) for _ in range(3)),
            f"{pick(CONDITIONS)}{pick(('', ','))} {pick(short).lower()}",
            naming(subject, alike, chance).text,
            naming(subject, alike, chance).text,
        ]
    return asked + made


def noise(chance: Random) -> list[str]:
    keys = (string.ascii_lowercase, "asdfghjkl", "qwrtypzxcvbnm", string.digits + "abcdef")
    mashed = (chance.choices(chance.choice(keys), k=chance.randint(6, 14)) for _ in range(60))
    return [*map("".join, mashed), *string.ascii_lowercase]


class Examples:
    def __init__(self, texts: Sequence[str], vectors: Vectors) -> None:
        hashed = [features(text) for text in texts]
        self._rows = np.repeat(np.arange(len(texts)), [len(each) for each in hashed])
        self._starts = np.searchsorted(self._rows, np.arange(len(texts)))
        self._columns = np.concatenate(hashed)
        self._vectors = vectors

    def odds(self, weights: Vectors) -> Vectors:
        by_words = np.add.reduceat(weights[self._columns], self._starts)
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


def fitted(kind: str, right: Weighted, wrong: Weighted, encoder: Encoder) -> dict[str, Vectors]:
    """The weights that tell the texts of a kind from the others."""
    texts, weights = zip(*right, *wrong, strict=True)
    labels = (np.arange(len(texts)) < len(right)).astype(np.float32)
    importance = np.array(weights, np.float32)
    vectors = encoder.encode(texts) * MEANING_SCALES[kind]
    both = Examples(texts, vectors).fit(labels, importance)
    alone = Examples(texts, vectors[:, :0]).fit(labels, importance)
    return {
        f"{kind}_words": both[:BUCKETS].astype(np.float16),
        f"{kind}_meaning": both[BUCKETS:] * MEANING_SCALES[kind],
        f"{kind}_words_alone": alone.astype(np.float16),
    }


def main() -> None:
    chance, encoder = Random(0), load_encoder(Settings().cache_dir)
    translated = [text for line in wordings("translations") for text in line.split(" | ")]
    spelling = [(each, LOOK_ALIKE_WEIGHT) for each in wordings("spelling")]
    fair = [(each, LOOK_ALIKE_WEIGHT) for each in wordings("fair") + translated]
    fair += [(each, 1) for each in ordinary_questions(chance)]
    neither = wordings("open") + wordings("chatter") + noise(chance)
    inverted = [
        text
        for text, _ in fair
        if re.match(r"(?:Is|Was|Does|Did|Can) (?:it|he|she)\b[^,]{,30}$", text)
    ]
    opened = [
        f"{chance.choice(OPENERS)} {each.lower()}" for each in chance.sample(inverted, REWORDED)
    ]
    chatty = [" ".join([*chance.sample(wordings("chatter"), 2), text]) for text, _ in fair[::20]]

    # Every part of a fair question is fair; but not every part of the others is about spelling.
    on_letters = [(parts(text)[0], weight) for text, weight in spelling]
    unnamed = [each for each in chatty + neither if "name" not in each.lower()]
    others = fair + [(each, 1) for each in unnamed]
    not_on_letters = [(part, weight) for text, weight in others for part in parts(text)]

    closed = [(text, weight) for text, weight in fair + spelling if len(sentences(text)) == 1]
    asking = [(sentences(text)[0], weight) for text, weight in closed]
    not_asking = [(part, LOOK_ALIKE_WEIGHT) for text in neither for part in sentences(text)]
    not_asking += [(sentences(text)[0], 1) for text in opened]
    np.savez_compressed(
        WEIGHTS,
        **fitted("spelling", on_letters, not_on_letters, encoder),
        **fitted("open", not_asking, asking, encoder),
    )


if __name__ == "__main__":
    main()
