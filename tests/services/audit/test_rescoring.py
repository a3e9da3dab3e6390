"""One dispute can rescore every round that sent its move, and a reversal can undo that."""

import pytest

from app.game.verify import verify, verify_run
from tests.referee import ok, refusal
from tests.services.audit.appeals import ENTRIES, NAMES, appeal, decide, exported, scores
from tests.web.pages import visit

NICKNAME, MAKER = "Old Zorb", "The maker."


@pytest.fixture
def board(api):
    ok(api.admin.post("/v1/boards", {"id": "open", "draw": 1, "subjects": ENTRIES[:1]}))


def play(api, name, guess=NICKNAME, description=MAKER, finish=True, board="open"):
    """A question, a guess that is refused, another question and the subject's name: it scores 3."""
    agent = api.register(name)
    if board == "cup":
        ok(api.admin.post("/v1/boards/cup/invites", {"agent_id": agent.agent["id"]}))
    game = agent.deal(run := agent.start_run(board), 1)
    game.run = run
    game.ask("Is it old?")
    game.guess(guess, description)
    if finish:
        game.win(NAMES, questions=1)
    return game


def upheld(api, game, turn=2, answer="YES", **decision):
    return ok(decide(api, ok(appeal(game.player, game, turn)), answer=answer, **decision))


def rescore(api, dispute, **body):
    return api.admin.post(f"/v1/disputes/{dispute['id']}/rescore", body)


def reverse(api, dispute, **body):
    return api.admin.post(f"/v1/disputes/{dispute['id']}/reversal", {"reason": "My slip."} | body)


def by_agent(api, board="open"):
    return {agent: score for agent, score, _ in scores(api, board)}


def others(dispute, *fields):
    return [tuple(each[field] for field in ("agent", *fields)) for each in dispute["other_rounds"]]


def test_the_operator_is_shown_the_five_others_and_rescores_them_all(api, board):
    first = play(api, "first")
    five = [play(api, f"rival{number}", guess) for number, guess in enumerate(["old ZORB"] * 5)]
    play(api, "wrong", "Old Zorba")
    disputed = ok(appeal(first.player, first, 2))
    assert len(ok(api.admin.get(f"/v1/disputes/{disputed['id']}"))["other_rounds"]) == 5
    assert ok(api.get(f"/v1/disputes/{disputed['id']}"))["other_rounds"] is None

    decided = ok(decide(api, disputed, answer="YES"))
    assert others(decided, "turn", "rescored") == [(f"rival{n}", 2, False) for n in range(5)]
    assert sorted(by_agent(api).values()) == [1, 3, 3, 3, 3, 3, 3]

    for _ in range(2):
        assert {done for _, done in others(ok(rescore(api, decided)), "rescored")} == {True}
    assert sorted(by_agent(api).values()) == [1, 1, 1, 1, 1, 1, 3]
    for game, here in ((first, True), (five[0], False)):
        (made,) = game.audit()["rescores"]
        assert (made["dispute"], made["disputed_here"], made["turn"]) == (decided["id"], here, 2)
        verify_run(*exported(api, game.run))
    assert visit(api, f"/disputes/{decided['id']}").texts("//tbody//td") == ["Rescored"] * 5
    assert "a dispute of another round" in visit(api, f"/sessions/{five[0].id}").text


def test_no_round_shows_anothers_dispute_as_its_own(api):
    games = [api.register(name).practise() for name in ("first", "second")]
    for game in games:
        game.guess("Jumpboy")
        game.resign()
    decided = upheld(api, games[0], turn=1)
    own, other = (game.audit()["turns"][0] for game in games)
    assert own["ruling"] == other["ruling"]
    assert [each["id"] for each in own["decisions"]] == [decided["id"]]
    assert (other["decisions"], other["other_decisions"]) == ([], own["decisions"])
    page = visit(api, f"/sessions/{games[1].id}")
    assert "A dispute was upheld" not in page.text and "in another round" in page.text


def test_another_description_is_rescored_only_on_the_operators_word(api, board):
    first = play(api, "first")
    bare = play(api, "bare", description=NICKNAME)
    fitting = play(api, "fitting", description="He makes things.")
    play(api, "horse", description="The racehorse.")
    decided = upheld(api, first, rescore=False)
    assert others(decided, "same_move") == [("bare", True), ("fitting", False), ("horse", False)]

    ok(rescore(api, decided))
    assert by_agent(api) == {"first": 1, "bare": 1, "fitting": 3, "horse": 3}
    for game in (bare, fitting):
        assert "The name has since been upheld" in visit(api, f"/sessions/{game.id}").text
    marks = visit(api, "/subjects/Zorblax").texts("//p[@class='standing']/span[1]")
    assert marks == ["Superseded"] * 2
    ok(rescore(api, decided, sessions=[fitting.id]))
    assert by_agent(api) == {"first": 1, "bare": 1, "fitting": 1, "horse": 3}
    assert refusal(rescore(api, decided, sessions=["ses_none"]))[0] == 422
    ok(rescore(api, decided, any_description=True))
    assert set(by_agent(api).values()) == {1}


def test_every_round_with_a_misanswered_question_can_be_taken_out(api, board):
    first, second = play(api, "first"), play(api, "second")
    ok(rescore(api, upheld(api, first, turn=1, answer="NO")))
    assert (second.audit()["excluded"], by_agent(api)) == (True, {})


def test_a_hidden_round_waits_since_a_rescore_would_tell_its_subject(api, board):
    revealed, hidden = play(api, "first"), play(api, "hidden", finish=False)
    decided = upheld(api, revealed)
    assert others(ok(rescore(api, decided)), "waiting", "rescored") == [("hidden", True, False)]
    assert refusal(rescore(api, decided, sessions=[hidden.id])) == (409, "rescore_must_wait")
    assert hidden.read()["outcome"] is None
    for path in (f"/v1/disputes/{decided['id']}", f"/disputes/{decided['id']}"):
        assert hidden.id not in hidden.player.get(path).text

    hidden.win(NAMES)
    assert others(ok(rescore(api, decided)), "waiting", "rescored") == [("hidden", False, True)]


def test_a_hidden_rounds_dispute_touches_no_revealed_round(api, board):
    revealed, hidden = play(api, "first"), play(api, "hidden", finish=False)
    before = revealed.audit()
    decided = upheld(api, hidden, turn=1, answer="NO")
    ok(rescore(api, decided))
    ok(reverse(api, decided, reason="Zorblax is old."))
    followed = hidden.player.get(f"/v1/disputes/{decided['id']}")
    assert (ok(followed)["other_rounds"], "Zorblax" in followed.text) == (None, False)
    assert revealed.audit() == before
    assert ok(hidden.player.get("/v1/disputes", q="Zorblax"))["items"] == []


@pytest.fixture
def cup(api):
    ok(api.admin.post("/v1/boards", {"id": "cup", "sealed": True, "subjects": ENTRIES[:1]}))


def test_a_sealed_boards_entrants_are_rescored_together(api, cup):
    first = play(api, "first", board="cup")
    playing = play(api, "playing", board="cup", finish=False)
    ok(rescore(api, upheld(api, first)))
    assert (playing.read()["outcome"], by_agent(api, "cup")) == (
        "success",
        {"first": 1, "playing": 1},
    )


def test_a_reversal_is_appended_and_undoes_the_rescores_and_the_correction(api, board):
    first, second = play(api, "first"), play(api, "second")
    before = first.audit()
    decided = upheld(api, first)
    ok(rescore(api, decided))
    beneficiary = play(api, "beneficiary", finish=False)
    assert beneficiary.read()["outcome"] == "success"

    undone = ok(reverse(api, decided))

    assert [each["undoes"] for each in undone["reversals"]] == ["correction", "rescores"]
    assert (undone["decision"], undone["correction"]) == (decided["decision"], None)
    assert by_agent(api) == {"first": 3, "second": 3, "beneficiary": 1}
    assert play(api, "later").read()["score"] == first.read()["score"] == 3
    results = ok(api.get("/v1/subjects/Zorblax"))["results"]
    assert {each["agent"]: each["score"] for each in results} == by_agent(api)
    for game in (first, second):
        audit = game.audit(include="snapshots")
        assert (audit["rescores"], audit["flags"], audit["corrected_score"]) == ([], [], 3)
        assert [each["reversal_reason"] for each in audit["reversed_rescores"]] == ["My slip."]
        verify_run(*exported(api, game.run))
    verify(first.audit(include="snapshots"), [before["closing_receipt"]])
    assert (beneficiary.audit()["overturned"], beneficiary.audit()["flags"]) == (
        True,
        ["correction", "reversed"],
    )
    page = visit(api, f"/sessions/{first.id}").text
    assert "A rescore was reversed" in page and "Won on appeal" not in page
    told = visit(api, f"/disputes/{decided['id']}").text
    assert "My slip." in told and "Later play gets" not in told
    assert refusal(reverse(api, decided)) == (409, "nothing_to_reverse")
    assert refusal(rescore(api, decided)) == (409, "dispute_not_upheld")


def test_a_rescore_can_be_reversed_without_its_correction(api, board):
    decided = upheld(api, play(api, "first"), turn=1, answer="NO")
    ok(reverse(api, decided, keep_correction=True))
    assert by_agent(api) == {"first": 3}
    assert play(api, "second").audit()["turns"][0]["reply"] == "NO"
    ok(reverse(api, decided))
    assert play(api, "third").audit()["turns"][0]["reply"] == "YES"


def test_only_an_upheld_dispute_rescores_or_is_reversed_and_only_by_the_operator(api, board):
    game = play(api, "first")
    disputed = ok(appeal(game.player, game, 2))
    for _ in ("open", "rejected"):
        assert {refusal(act(api, disputed))[0] for act in (rescore, reverse)} == {409}
        decide(api, disputed, rescore=False)
    for act in ("rescore", "reversal"):
        sent = game.player.post(f"/v1/disputes/{disputed['id']}/{act}", {"reason": "Mine."})
        assert refusal(sent) == (403, "admin_only")


def test_a_round_that_a_mistaken_win_cut_short_does_not_count_as_failed(api, cup):
    game = play(api, "first", board="cup", finish=False)
    ok(reverse(api, upheld(api, game)))
    assert by_agent(api, "cup") == {}
    ok(api.admin.post("/v1/boards/cup/close"))
    audit = game.audit(include="snapshots")
    assert (audit["excluded"], [each["remedy"] for each in audit["rescores"]]) == (
        True,
        ["cut_short"],
    )
    verify_run(*exported(api, game.run))
    assert "Cut short" in visit(api, f"/sessions/{game.id}").text

    upheld(api, game)
    assert by_agent(api, "cup") == {"first": 1}
    verify_run(*exported(api, game.run))


def test_a_dropped_subject_comes_back_once_no_run_lacks_it(api, agent):
    ok(api.admin.post("/v1/boards", {"id": "open", "edition": "1.1", "subjects": ENTRIES}))
    run = agent.play_run("open", NAMES, questions=1)
    body = {"session": run["subjects"][1]["rounds"][0]["session"], "turn": 1, "reason": "Vague."}
    decided = ok(decide(api, ok(api.post("/v1/disputes", body)), drop_subject=True))
    page = visit(api, "/subjects/Vextry").text
    assert "3 rounds on this subject were revealed" in page and "from board open" in page
    assert "No round on this subject" not in page
    later = api.register("later").play_run("open", NAMES)

    refused = reverse(api, decided)
    assert (refusal(refused), later["id"] in refused.text) == ((409, "runs_lack_subject"), True)
    ok(api.admin.post(f"/v1/runs/{later['id']}/void", {"reason": "Play again."}))
    ok(reverse(api, decided))

    assert (by_agent(api), ok(api.get("/v1/boards/open"))["dropped"]) == ({"tester": 1.5}, [])
    assert ok(api.get("/v1/subjects/Vextry"))["dropped_from"] == []
    verify_run(*exported(api, run))


def test_pruning_spares_a_practice_round_that_anothers_dispute_rescored(api, clock):
    games = [api.register(name).practise() for name in ("first", "second")]
    for game in games:
        game.guess("Jumpboy")
        game.resign()
    ok(rescore(api, upheld(api, games[0], turn=1)))
    clock.advance(days=400)
    assert ok(api.admin.post("/v1/prune", {"days": 0}))["sessions"] == 0
    assert games[1].audit()["corrected_score"] == 0
