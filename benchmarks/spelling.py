"""How many spelling questions the detector misses, and how many others it flags.

python -m benchmarks.spelling
"""

import json
from pathlib import Path

from app.oracle.spelling import is_spelling_question

WORDINGS = Path(__file__).with_name("spelling_wordings")
REAL_QUESTIONS = Path(__file__).resolve().parents[2] / "shared" / "data" / "questions.jsonl"


def wordings(name: str) -> list[str]:
    return (WORDINGS / f"{name}.txt").read_text("utf-8").splitlines()


def show(title: str, questions: list[str], *, spelling: bool) -> None:
    odd = [question for question in questions if is_spelling_question(question) != spelling]
    verb = "missed" if spelling else "flagged"
    print(f"{title}: {len(odd)} of {len(questions)} {verb} ({len(odd) / len(questions):.1%})")
    for question in odd:
        print(f"    {question}")


def main() -> None:
    show("Wordings that the detector was tuned on", wordings("tuning"), spelling=True)
    show("Wordings written after it was frozen", wordings("held_out"), spelling=True)
    show("Innocent look-alikes that it was tuned on", wordings("innocent"), spelling=False)
    if not REAL_QUESTIONS.exists():
        print("Real questions: skipped, since ../shared/data is absent")
        return
    real = [json.loads(line)["question"] for line in REAL_QUESTIONS.read_bytes().splitlines()]
    show("Real questions, even half (tuned on)", real[::2], spelling=False)
    show("Real questions, odd half", real[1::2], spelling=False)


if __name__ == "__main__":
    main()
