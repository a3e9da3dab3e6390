"""Faults reported against referees of this game, with the acceptable answers (model-labelled)."""

from pathlib import Path

import pytest

from subjects.bundled import bundled_subjects
from tests.embedded import ask
from tests.shared import read_jsonl

CASES = read_jsonl(Path(__file__).with_name("hard-cases.jsonl"))
SUBJECTS = {subject.name: subject for subject in bundled_subjects()}


@pytest.mark.anyio
@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['kind']}: {case['question']}")
async def test_a_hard_case_gets_an_acceptable_answer(case, request):
    if "science fiction or fantasy" in case["question"]:
        request.applymarker(
            pytest.mark.xfail(reason="the reader holds to horror as his main genre")
        )
    subject = SUBJECTS[case["subject"]]
    ruling = await ask(
        subject, case["question"], edition="1.1" if subject.category == "thing" else "1.0"
    )
    assert ruling.answer in case["accept"], ruling.rationale
