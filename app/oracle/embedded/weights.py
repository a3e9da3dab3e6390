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
    lean: float = 0  # the arbiter's log-odds, on the notes for the whole question
    lead_lean: float = 0  # the same on the profile, and the rest of an article's lead if it has one
    chief_lean: float = 0  # the same, for an exclusive claim, on a dossier's exclusive lines


class Weights(NamedTuple):
    skimmed: Signs
    arbitrated: Signs
    sure: float  # log-odds beyond which the arbiter is not given the notes


# A dossier states negatives and has no side issues, so its notes deserve more trust.
ON_DOSSIERS = Weights(
    skimmed=Signs(
        bias=0.09,
        support=0.42,
        gist=0.12,
        length=0.04,
        centrality=0.76,
        nearness=0.83,
        exclusive=-1.0,
        stranger=-1.31,
    ),
    arbitrated=Signs(
        bias=1.4,
        support=0.11,
        gist=0.03,
        length=-0.06,
        centrality=-0.17,
        nearness=-1.26,
        exclusive=-0.53,
        stranger=-1.2,
        lean=0.56,
        chief_lean=1.04,
    ),
    sure=2.5,
)
# The reader is often sure and wrong about a thing, so the arbiter's view of its kind counts most.
ON_THINGS = Weights(
    skimmed=Signs(
        bias=1.18,
        support=0.4,
        length=-0.35,
        centrality=-0.4,
        nearness=0.76,
        exclusive=-0.5,
        stranger=0.13,
        lead_lean=2.14,
    ),
    arbitrated=Signs(
        bias=1.83,
        support=0.2,
        length=-0.34,
        centrality=-0.07,
        nearness=0.28,
        exclusive=-0.71,
        lean=1.17,
        lead_lean=1.74,
    ),
    sure=3,
)
ON_ARTICLES = Weights(
    skimmed=Signs(
        bias=0.46,
        support=0.27,
        gist=0.21,
        length=-0.85,
        centrality=1.27,
        nearness=2.11,
        exclusive=-1.33,
        stranger=-1.22,
    ),
    arbitrated=Signs(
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
