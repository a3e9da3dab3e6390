"""Logistic regressions from the signs of a reading to the log-odds that its claim holds.

`python -m benchmarks.weights` fits them. docs/embedded-model.md says on what.
"""

from typing import NamedTuple


class Signs(NamedTuple):
    """What speaks for or against a statement, or the weight of each."""

    bias: float = 1
    support: float = 0  # the reader's log-odds of entailment against contradiction, on all notes
    gist: float = 0  # the same on the profile alone, which holds no side issues
    length: float = 0  # the logarithm of the statement's words: the more it says, the less likely
    centrality: float = 0  # the share of its key terms that the profile holds
    nearness: float = 0  # the cosine between it and the nearest note that was looked up
    exclusive: float = 0  # 1 if it says "primarily" or "originally", which few things are
    stranger: float = 0  # 1 if the claim has a proper name that the pages never mention
    thing: float = 0  # 1 for a thing: unlike a life, it has few true facts that its pages leave out
    lean: float = 0  # the arbiter's log-odds, on the notes for the whole question
    lead_lean: float = 0  # the same on the profile and the rest of an article's lead
    chief_lean: float = 0  # the same, for an exclusive claim, on a dossier's exclusive lines


class Weights(NamedTuple):
    reader_alone: Signs
    with_arbiter: Signs
    sure: float  # log-odds beyond which the arbiter is not asked


# A dossier states negatives and has no side issues, so its notes deserve more trust.
ON_DOSSIERS = Weights(
    reader_alone=Signs(
        bias=0.3,
        support=0.42,
        gist=0.14,
        length=-0.25,
        centrality=0.68,
        nearness=1.14,
        exclusive=-0.99,
        stranger=-1.23,
        thing=-1.01,
    ),
    with_arbiter=Signs(
        bias=1.27,
        support=0.1,
        gist=0.05,
        length=-0.09,
        centrality=-0.46,
        nearness=-0.92,
        exclusive=-0.65,
        stranger=-1.15,
        thing=-0.43,
        lean=0.63,
        chief_lean=0.98,
    ),
    sure=2.5,
)
ON_ARTICLES = Weights(
    reader_alone=Signs(
        bias=0.46,
        support=0.27,
        gist=0.21,
        length=-0.85,
        centrality=1.27,
        nearness=2.11,
        exclusive=-1.33,
        stranger=-1.22,
    ),
    with_arbiter=Signs(
        bias=1.63,
        support=0.16,
        gist=0.1,
        length=-0.98,
        centrality=0.2,
        nearness=0.71,
        exclusive=-1.5,
        stranger=-0.97,
        lean=0.59,
        lead_lean=0.79,
    ),
    sure=1.8,
)
