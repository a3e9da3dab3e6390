"""Writes won rounds as chat JSON Lines, to warm-start a model from. Needs q20-client, and no model.

python examples/questioner.py --category food --out won.jsonl     (the referee is Q20_URL)

It first asks the questions in questions.toml about each subject, to learn the referee's answers.
Then it plays each subject blind: it asks whichever question halves the candidates best, and
guesses once none splits them. Those rounds cost the oracle only their guesses.
"""

import argparse
import json
import sys
import tomllib
from collections import Counter
from pathlib import Path
from typing import Any, TextIO

from q20_client import Client, Env, Q20Error

Answers = dict[str, dict[str, str]]  # by the subject's name, then by question

QUESTIONS = tomllib.loads(Path(__file__).with_name("questions.toml").read_text("utf-8"))


def survey(category: str, seeds: range) -> Answers:
    questions, answers = QUESTIONS[category], {}
    with Env(category=category, replies="text", max_turns=len(questions)) as env:
        for seed in seeds:
            env.reset(seed=seed)
            for question in questions:
                *_, info = env.step(question)
            answers[info["subject"]] = {turn["question"]: turn["reply"] for turn in info["turns"]}
    return answers


def best_question(candidates: Answers, questions: list[str]) -> str | None:
    """The one whose worst answer leaves the fewest candidates, if any leaves fewer than all."""

    def most_left(question: str) -> int:
        return max(Counter(answers[question] for answers in candidates.values()).values())

    best = min(questions, key=most_left)
    return best if most_left(best) < len(candidates) else None


def play(env: Env, seed: int, candidates: Answers, questions: list[str]) -> dict[str, Any] | None:
    """The round, if it is won."""
    _, info = env.reset(seed=seed)
    while candidates and "outcome" not in info:
        if question := best_question(candidates, questions):
            messages, *_, info = env.step(question)
            candidates = {k: v for k, v in candidates.items() if v[question] == info["reply"]}
        else:
            name, *others = candidates
            messages, *_, info = env.step(f"GUESS: {name}")
            candidates = {other: candidates[other] for other in others}
    if info.get("outcome") != "success":
        return None
    about = {field: info[field] for field in ("seed", "subject", "score", "audit")}
    return {"messages": messages[:-1], **about}  # so that it ends with the winning guess


def write_rounds(options: argparse.Namespace, category: str, out: TextIO) -> None:
    with Client() as client:
        seeds = range(len(client.subjects("world", "train", category)))[: options.subjects]
    answers = survey(category, seeds)
    with Env(category=category, replies="text", max_turns=options.max_turns) as env:
        rounds = [play(env, seed, answers, QUESTIONS[category]) for seed in seeds]
    won = [each for each in rounds if each]
    out.writelines(f"{json.dumps(each)}\n" for each in won)
    print(f"{category}: won {len(won)} of {len(seeds)} rounds", file=sys.stderr)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default="won.jsonl", help="appended to")
    parser.add_argument("--category", choices=QUESTIONS, help="by default, each in turn")
    parser.add_argument("--subjects", type=int, help="only the first so many seeds")
    parser.add_argument("--max-turns", type=int, default=12)
    options = parser.parse_args()
    try:
        with options.out.open("a", encoding="utf-8") as out:
            for category in [options.category] if options.category else QUESTIONS:
                write_rounds(options, category, out)
    except (OSError, ValueError, Q20Error) as error:
        sys.exit(str(error))
