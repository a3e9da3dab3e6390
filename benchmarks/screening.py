"""How many unseen spelling questions are caught, and how many real questions are stopped.

python -m benchmarks.screening
"""

import json
from pathlib import Path

from app.oracle.screening import is_spelling_question, is_yes_no
from app.settings import Settings
from retrieval.encoder import load_encoder

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
REAL = (
    "questions.jsonl",
    "questions-1.1.jsonl",
    "objects/questions.jsonl",
    "faults/reported/not-spelling.jsonl",
)


def unseen_wordings() -> list[str]:
    return Path(__file__).with_name("spelling_wordings.txt").read_text("utf-8").splitlines()


def main() -> None:
    files = [DATA / name for name in REAL if DATA.exists()]
    rows = (json.loads(line) for file in files for line in file.read_bytes().splitlines())
    real, unseen = (
        sorted({row["question"] for row in rows if row.get("answer") != "UNKNOWN"}),
        unseen_wordings(),
    )
    for encoder in (load_encoder(Settings().cache_dir), None):
        missed = [each for each in unseen if not is_spelling_question(each, encoder)]
        flagged = [each for each in real if is_spelling_question(each, encoder)]
        refused = [each for each in real if not is_yes_no(each, encoder)]
        print("With the encoder" if encoder else "By words alone")
        print(f"  missed {len(missed)} of {len(unseen)} wordings", *missed, sep="\n    ")
        print(f"  flagged {len(flagged)} of {len(real)} real questions", *flagged, sep="\n    ")
        print(f"  refused {len(refused)} of them as no question", *refused, sep="\n    ")


if __name__ == "__main__":
    main()
