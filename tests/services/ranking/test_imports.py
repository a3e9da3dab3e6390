import json
import shutil

import pytest

from app.game.verify import Unverified, verify
from app.main import open_database
from app.services.ranking.imports import ImportFailure, import_runs
from tests.referee import ok, refusal
from tests.shared import DATA, needs_data

pytestmark = needs_data
RUNS = DATA / "deep20bench/runs"


def load(api, folder=RUNS):
    db = open_database(api.settings)
    try:
        return list(import_runs(db, folder))
    finally:
        db.close()


def test_published_runs_get_their_published_figures_and_import_only_once(api):
    api.register("Claude Opus 5 (high)")  # a stranger's name takes nothing from the import
    assert [run.new for run in load(api)] == [True] * 9
    rows = {row["agent"]: row for row in api.rows()}
    for file in RUNS.glob("*.json"):
        published = json.loads(file.read_bytes())["run"]
        row, interval = (
            rows[published["model_name"]],
            published["question_score_confidence_interval"],
        )
        theirs = {
            "score": published["question_score"],
            "ci_low": interval["lower"],
            "ci_high": interval["upper"],
            "success_rate": published["success_rate"],
            "format_compliance": published["contract"]["compliance_rate"],
            "cost_per_round_usd": published["comparison"]["guesser_cost_per_episode_usd"],
        }
        for name, figure in theirs.items():
            assert row[name] == pytest.approx(float(figure), abs=1e-4), name
        total = float(published["total_cost_usd"])
        assert sum(row["costs_usd"].values()) == pytest.approx(total, abs=1e-3)
        assert row["tier"] == "imported"

    assert [run.new for run in load(api)] == [False] * 9
    assert {row["agent"]: row for row in api.rows()} == rows


@pytest.fixture
def one_run(tmp_path):
    first = min(RUNS.glob("*.json"))
    folder = tmp_path / "runs"
    for file in [first, *first.with_suffix("").glob("subjects/*/episodes/*.json")]:
        (folder / file.relative_to(RUNS)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, folder / file.relative_to(RUNS))
    return folder


def test_imported_rounds_carry_credit_and_unchecked_excerpts(api, one_run):
    (imported,) = load(api, one_run)
    run = ok(api.get(f"/v1/runs/{imported.run_id}"))
    session_id = run["subjects"][0]["rounds"][0]["session"]
    audit = ok(api.get(f"/v1/sessions/{session_id}/audit", include="snapshots"))
    assert "Deep20Bench" in audit["credit"] == run["credit"]
    assert {(e["kind"], e["checked"]) for t in audit["turns"] for e in t["excerpts"]} == {
        ("reported", False)
    }
    with pytest.raises(Unverified, match="imported"):
        verify(audit)
    disputed = api.post("/v1/disputes", {"session": session_id, "turn": 1, "reason": "No."})
    assert refusal(disputed)[0] == 422


@pytest.mark.parametrize("damage", [b"{", b"[]", b'{"episode": {}}', None])
def test_a_damaged_run_is_named_and_none_of_it_is_imported(api, one_run, damage):
    last = max(one_run.glob("*/subjects/*/episodes/*.json"))
    last.write_bytes(damage or last.read_bytes().replace(b'"success"', b'"limit_exhausted"'))
    with pytest.raises(ImportFailure, match=last.name):
        load(api, one_run)
    assert ok(api.get("/v1/boards/1.0/runs"))["items"] == []
