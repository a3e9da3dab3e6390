"""Guesses every name in the pool against the subjects most like it.

python -m benchmarks.guesses
"""

from collections.abc import Iterator

import numpy as np
from rapidfuzz import fuzz, process

from app.oracle.embedded.models import Models, load_models
from app.oracle.embedded.validator import judge_guess
from app.oracle.names import terms
from app.settings import Settings
from subjects.pools import WORLD, pool_named
from subjects.subject import Subject

ALIKE_IN_LETTERS = 86  # of 100; one name within another scores 90

Pair = tuple[Subject, str]  # what is hidden, and the name that is guessed


def own_names() -> list[Pair]:
    return [(each, name) for each in pool_named(WORLD).members() for name in each.names]


def look_alikes() -> Iterator[Pair]:
    own = own_names()
    plain = [" ".join(terms(name)) for _, name in own]
    scores = np.maximum(
        *(process.cdist(plain, plain, scorer=by) for by in (fuzz.ratio, fuzz.token_set_ratio))
    )
    return _others(own, np.argwhere(scores >= ALIKE_IN_LETTERS).tolist())


def neighbours(models: Models, count: int) -> Iterator[Pair]:
    """Each name, against the owners of the names nearest to it in meaning."""
    own = own_names()
    vectors = models.encoder.encode([name for _, name in own])
    owners = np.array([subject.name for subject, _ in own])
    scores = np.where(owners[:, None] == owners, -1, vectors @ vectors.T)
    nearest = np.argsort(-scores)[:, :count]
    return _others(own, [[other, at] for at, row in enumerate(nearest) for other in row])


def _others(own: list[Pair], pairs: list[list[int]]) -> Iterator[Pair]:
    return iter({(own[a][0], own[b][1]): None for a, b in pairs if own[a][0] is not own[b][0]})


def wins(models: Models, subject: Subject, name: str) -> bool:
    return judge_guess(models, subject, name, name).answer == "YES"


def main() -> None:
    models = load_models(Settings().cache_dir)
    pairs = list(dict.fromkeys([*look_alikes(), *neighbours(models, 2)]))
    wrong = [(subject.name, name) for subject, name in pairs if wins(models, subject, name)]
    for hidden, name in wrong:
        print(f"{name} wins for {hidden}")
    print(f"{len(wrong)} of {len(pairs)} near names win for another subject")


if __name__ == "__main__":
    main()
