import json
from collections import Counter
from importlib.resources import files

import pytest

from subjects.bundled import bundled_subjects, edition_subjects
from subjects.catalog import name_key

PRONOUNS = {"He", "She", "It", "They", "His", "Her", "Its", "Their", "This"}


def labelled(name):
    text = (files("app.evaluation") / "labelled" / name).read_text("utf-8")
    return [json.loads(line) for line in text.splitlines()]


def test_edition_1_0_has_the_published_subjects():
    assert [(subject.name, subject.category) for subject in edition_subjects("1.0")] == [
        ("Albert Einstein", "person"),
        ("Albert Schweitzer", "person"),
        ("Stephen King", "person"),
        ("Garfield", "fictional_character"),
        ("Achilles", "mythological_figure"),
        ("Genghis Khan", "person"),
        ("Mario", "video_game_character"),
    ]


def test_edition_1_1_swaps_two_subjects_for_five_things():
    kept = [s for s in edition_subjects("1.0") if s.name not in ("Stephen King", "Mario")]
    subjects = edition_subjects("1.1")
    assert list(subjects[:5]) == kept
    assert [(subject.name, subject.category) for subject in subjects[5:]] == [
        (name, "thing") for name in ("Bike pump", "Spider web", "Eyebrow", "Moon", "Door handle")
    ]


def test_a_category_never_gives_a_practice_subject_away():
    sizes = Counter(subject.category for subject in bundled_subjects())
    assert (sizes.total(), len(sizes)) == (36, 5)
    assert min(sizes.values()) >= 5


def test_no_name_or_alias_belongs_to_two_subjects():
    names = [name_key(n) for s in bundled_subjects() for n in (s.name, *s.aliases)]
    assert [name for name, count in Counter(names).items() if count > 1] == []


@pytest.mark.parametrize("subject", bundled_subjects(), ids=lambda subject: subject.name)
def test_each_dossier_sentence_can_be_cited_alone(subject):
    assert subject.reference_url.startswith("https://en.wikipedia.org/wiki/")
    assert len(set(subject.dossier)) == len(subject.dossier) >= 65
    for sentence in subject.dossier:
        assert subject.name.lower() in sentence.lower()
        assert sentence.split()[0] not in PRONOUNS
        assert sentence.endswith((".", '."', '!"'))


@pytest.mark.parametrize(
    ("name", "label"), [("questions.jsonl", "answer"), ("guesses.jsonl", "verdict")]
)
def test_the_labelled_sets_cover_every_subject_and_favour_no_answer(name, label):
    rows = labelled(name)
    labels = Counter(row[label] for row in rows)
    assert {row["subject"] for row in rows} == {subject.name for subject in bundled_subjects()}
    assert set(labels) == {"YES", "NO", "UNKNOWN"}
    assert abs(labels["YES"] - labels["NO"]) <= 0.05 * len(rows)
