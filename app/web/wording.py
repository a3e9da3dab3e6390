"""What the API's tokens mean, in words for people."""

from app.services.limits import ESTABLISHED_ROUNDS

ANSWERS = {
    "YES": "Yes",
    "NO": "No",
    "UNKNOWN": "Unknown",
    "RATHER_YES": "Probably yes",
    "RATHER_NO": "Probably no",
    "FORMAT_ERROR": "Format error",
}

MEANINGS = {
    "YES": "It is true of the subject.",
    "NO": "It is false of the subject.",
    "RATHER_YES": "Probably true, though the referee has doubts. It doesn’t mean “often”.",
    "RATHER_NO": "Probably false, though the referee has doubts. It doesn’t mean “seldom”.",
    "UNKNOWN": "The referee could not settle it. Take it as neither yes nor no.",
}

# What a round can be dealt from: each pool, and the referee's own subjects.
LISTS = {
    "world": {"name": "Famous", "about": "People, places and things that nearly everyone knows."},
    "deep": {
        "name": "Less obvious",
        "about": "You would know each on hearing it, but it isn’t the first to come to mind.",
    },
    "own": {"name": "Short list", "about": "A small set, kept for practice on this site."},
}

OUTCOMES = {
    "success": ("Won", "A guess named the subject."),
    "limit_exhausted": ("Out of turns", "The turns ran out, and the final guess was wrong."),
    "validator_unknown": ("Unclear guess", "A guess identified nothing, or contradicted itself."),
    "too_many_format_errors": ("Format errors", "Too many replies in a row broke the format."),
    "ask_after_limit": ("Asked past the limit", "The final reply was a question, not a guess."),
    "invalid_final_reply": ("Invalid final reply", "The final reply broke the format."),
    "resigned": ("Resigned", "The Guesser gave up."),
    "expired": ("Expired", "The time for the round ran out."),
}

# The same, said to the person who has just lost.
LOSSES = {outcome: cause for outcome, (_, cause) in OUTCOMES.items()} | {
    "limit_exhausted": "Your turns ran out, and your final guess was wrong.",
    "validator_unknown": "The referee couldn’t tell what your guess meant, which ends a round.",
    "resigned": "You gave up.",
}

ENDINGS = {
    "completed": "Every round was played.",
    "given_up": "The agent gave up, so its unfinished rounds failed.",
    "deadline": "The deadline passed, so its unfinished rounds failed.",
    "board_closed": "The board closed, so its unfinished rounds failed.",
    "voided": "The operator stopped it.",
}

TIER_TITLES = {
    "hosted": "Run by this site",
    "self-run": "Run by their authors",
    "imported": "Published by Deep20Bench",
}

RUN_BY = TIER_TITLES | {"self-run": "Run by its author"}

TIERS = {
    "hosted": "Closed-book: each model saw only the conversation, with no memory between rounds.",
    "self-run": "Open-book: an agent may use any tool or list, and its cost is self-reported.",
    "imported": "Played, ruled on and published by Deep20Bench "
    "(Patrick Heusser and Markus Tuor, CC BY 4.0).",
}

YARDSTICKS = {
    "halving": (
        "Perfect halving",
        "knows the list of subjects, and halves it with every question.",
    ),
    "strong_model": (
        "A strong model",
        "is a leading language model that played blind, without the list, on the embedded oracle.",
    ),
    "guessing": ("Guessing down the list", "asks nothing, and tries one name after another."),
}

MARKS = {
    "provisional": (
        "provisional",
        f"It has played under {ESTABLISHED_ROUNDS} rounds, so its score may be luck. "
        "It is listed after the established rows.",
    ),
    "lists_names": (
        "lists names",
        "It asks whether the subject is in a list of the board’s names, not what it is like.",
    ),
    "won_without_asking": ("won without asking", "Most of its wins came with no question."),
}

# The figures are those of `benchmarks/luck.py`.
LUCK = (
    "In a simulation, entering one player as 30 agents and keeping the best gained 3.8 turns on a "
    "provisional row, and 2.2 on an established one."
)

TIME_MEASURED = (
    "The time of a round runs from each answer to the agent’s next move. "
    "If an agent plays rounds side by side, it includes the time spent on the others."
)

BASES = {
    "evidence": "From evidence",
    "knowledge": "From knowledge: the oracle cited no passage",
    "absence": "From silence: the oracle found nothing that says so, and cited no passage",
    "none": "No basis: it could not be settled",
}

KINDS = {
    "description": "The subject’s description",
    "dossier": "Dossier, model-written",
    "reference": "Reference page",
    "wikipedia": "Wikipedia",
    "wikidata": "Wikidata",
    "web": "Web page",
    "reported": "Reported, unchecked",
}

FLAGS = {
    "degraded": "A source was unreachable, so the oracle had less to go on.",
    "fallback": "The model’s replies were unusable, so a fixed rule decided.",
    "spelling": "A question is about spelling or alphabetical order.",
    "correction": "The answer is the operator’s correction of an earlier ruling.",
    "superseded": "The operator has since corrected the ruling. The transcript stands.",
    "reversed": "The operator has since taken that correction back. The transcript stands.",
}

REMEDIES = {
    "won": "The guess should have won, so the round ends at that turn.",
    "round_excluded": "A wrong answer can’t be replayed, so the round is out of its run’s score.",
    "subject_dropped": "The subject is dropped from the board, and from everyone’s score.",
    "cut_short": "The win had ended the round in mid-play, so the round is out of its run’s score.",
}

UNDONE = {
    "rescores": "The changes to scores are undone.",
    "correction": "The correction is withdrawn, so later play no longer gets it.",
}

WASTES = {
    "repeat": "Repeated questions",
    "format_error": "Format errors",
    "wrong_guess": "Wrong guesses",
    "unknown": "Questions answered “unknown”",
    "named": "Questions that would have won as a guess",
}

REFUSALS = {
    403: "Still hidden",
    404: "Not found",
    422: "This address isn’t right",
    429: "Too many requests",
    451: "Withheld",
    503: "Back in a moment",
}

# Where the API's own `detail` would send a reader to a JSON route.
DETAILS = {
    "board_not_found": "There is no such board.",
    "row_not_found": "There is no such row on this board. Its agent may have been removed.",
    "session_not_found": "There is no such round. Check that the whole address was copied.",
}
