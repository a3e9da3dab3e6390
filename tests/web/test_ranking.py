"""The home page, boards, runs and oracles."""

from contextlib import closing
from unittest.mock import Mock

from app.main import open_database
from app.services.audit import rechecks
from app.services.limits import MAX_LISTED_SUBJECTS
from app.services.outcomes.figures import Result
from app.services.ranking.imports import import_runs
from app.services.ranking.tables import ROWS_A_PAGE
from app.store.tables import Recheck
from subjects.subject import Subject
from tests.referee import ok
from tests.shared import DATA, needs_data
from tests.web.pages import SECRETS, entry, hosted_run, new_board, uphold, visit

ONE = SECRETS[:1]


def test_an_empty_board_says_how_to_enter(api):
    for path, board in [("/", "deep"), ("/boards/1.0", "1.0")]:
        text = visit(api, path).text
        assert "No run has finished yet" in text
        assert "q20 bench " in text and f"--url {api.url} --board {board}" in text.replace(
            "\\ ", ""
        )
    assert "memorise" in text


def test_tiers_and_oracles_are_ranked_apart(serve):
    api, other = serve(), serve(sources="dossier,reference")
    new_board(api, names=ONE, dossier=["It is a fruit."])
    hosted = api.register("hosted")
    hosted.play_run(run=hosted_run(api, hosted), names=ONE, questions=2)
    api.register("own").play_run("cup", ONE, questions=1)
    other.register("elsewhere").play_run("cup", ONE)

    page = visit(api, "/boards/cup")

    assert page.agents == ["hosted", "own", "elsewhere"]
    assert page.texts("//tbody/tr[@id]/td[@class='rank']") == ["1", "1", "1"]
    assert len(set(page.find("//a[@class='oracle']/@href"))) == 2


def test_only_measured_costs_are_plotted(api):
    new_board(api, names=ONE)
    for name, questions, cost in [("thrifty", 0, 0.01), ("wasteful", 2, 1)]:
        agent = api.register(name)
        agent.play_run(run=hosted_run(api, agent), names=ONE, questions=questions, cost_usd=cost)
    api.register("boastful").play_run("cup", ONE, cost_usd=0)

    page = visit(api, "/boards/cup")

    assert page.texts("//g[@class='marker']/title") == ["thrifty: 0.00 at $0.0100"]
    assert page.texts("//g[@class='marker outclassed']/title") == ["wasteful: 2.00 at $3.00"]
    assert page.texts("//g[@class='names roomy']//text") == ["thrifty", "wasteful"]
    assert "$0.00 self-reported" in page.text


def test_a_sort_keeps_ranks_and_puts_missing_figures_last(api):
    new_board(api, names=ONE)
    for questions, (name, cost) in enumerate([("silent", None), ("cheap", 0.01), ("dear", 1)]):
        api.register(name).play_run("cup", ONE, questions, cost_usd=cost)

    rising = visit(api, "/boards/cup", sort="cost_per_round_usd")
    falling = visit(api, "/boards/cup" + rising.find("//th[@aria-sort='ascending']/a/@href")[0])

    assert rising.agents == ["cheap", "dear", "silent"]
    assert falling.agents == ["dear", "cheap", "silent"]
    assert falling.texts("//tbody/tr[@id]/td[@class='rank']") == ["3", "2", "1"]


def test_a_long_table_is_paged_and_searched(api):
    new_board(api, names=ONE)
    names = [f"agent-{number:02}" for number in range(ROWS_A_PAGE + 2)]
    for name in names:
        agent = api.register(name)
        ok(agent.post(f"/v1/runs/{agent.start_run('cup')['id']}/resign"))

    first = visit(api, "/boards/cup")
    second = visit(api, "/boards/cup" + first.find("//a[@rel='next']/@href")[0])

    assert (first.agents, second.agents) == (names[:ROWS_A_PAGE], names[ROWS_A_PAGE:])
    assert visit(api, "/boards/cup", page=99).agents == second.agents
    assert visit(api, "/boards/cup", q="T-26").agents == ["agent-26"]
    assert "No row matches" in visit(api, "/boards/cup", q="nobody").text
    for page in (first, second):
        offered = page.texts("//select[@name='a']//option")
        assert [option.partition(":")[0] for option in offered] == page.agents


def test_a_run_shows_its_progress_and_then_its_grid(api, agent):
    new_board(api)
    run = agent.start_run("cup")
    played = agent.deal(run, 1)
    played.win(SECRETS, questions=1)

    during = visit(api, f"/runs/{run['id']}")
    assert "1 of 6 rounds over" in during.text
    assert played.id not in during.response.text

    ok(agent.post(f"/v1/runs/{run['id']}/resign"))
    uphold(api, played)
    after = visit(api, f"/runs/{run['id']}")
    assert after.find("//td/a/@href") == [f"/sessions/{played.id}"]
    assert after.texts("//td[@class='cell']/small") == ["not played"] * 5
    assert "Superseded: 1 ruling" in after.text


def test_a_void_run_stays_listed_with_its_reason(api, agent):
    run = agent.start_run()
    ok(api.admin.post(f"/v1/runs/{run['id']}/void", {"reason": "The oracle was down."}))

    assert "Void" in visit(api, "/boards/1.0/runs").text
    assert "The oracle was down." in visit(api, f"/runs/{run['id']}").text


def test_an_oracles_page_discloses_its_models_and_prompts(api):
    oracle = ok(api.get(f"/v1/oracles/{ok(api.get('/healthz'))['oracle']}"))

    page = visit(api, f"/oracles/{oracle['id']}")

    assert page.find("//pre/code/text()") == list(oracle["prompts"].values())
    assert "Validatorfake" in page.text
    assert "embedded" not in page.text


def give_up_a_run(agent, board):
    return ok(agent.post(f"/v1/runs/{agent.start_run(board)['id']}/resign"))


def test_the_home_page_leads_with_deep_and_its_main_tables(serve, api, agent, chat):
    for number in range(5):
        give_up_a_run(agent.at(serve(llm={"base_url": chat.url, "model": f"m{number}"})), "1.0")
    give_up_a_run(api.register("current"), "1.0")
    give_up_a_run(api.register("worldly"), "world")
    give_up_a_run(api.register("profound"), "deep")

    home = visit(api, "/")

    assert home.agents == ["profound", "worldly", "current", "tester", "tester", "tester"]
    assert home.find("//a[contains(., '2 more tables')]/@href") == ["/boards/1.0"]


@needs_data
def test_imported_results_come_before_those_of_earlier_oracles(serve, api, agent, chat):
    give_up_a_run(agent.at(serve(llm={"base_url": chat.url, "model": "earlier"})), "1.0")
    give_up_a_run(agent, "1.0")
    with closing(open_database(api.settings)) as db:
        list(import_runs(db, DATA / "deep20bench/runs"))

    assert visit(api, "/boards/1.0").texts("//h3[@class='table-heading']") == [
        "Run by their authors 1 row",
        "Published by Deep20Bench 9 rows",
        "Run by their authors, under an earlier oracle 1 row",
    ]


def test_a_drawn_board_says_what_a_score_means(api):
    board = ok(api.get("/v1/boards/world"))

    page = visit(api, "/boards/world")

    marks = [f"{board['yardsticks'][name]:.1f}" for name in ("halving", "strong_model", "guessing")]
    assert page.texts("//tr[@class='yardstick']/td/div/span") == marks
    assert "Perfect halving knows the list of subjects" in page.text
    assert "A model that this site runs can’t" in page.text
    assert "30 agents and keeping the best gained 3.8 turns" in page.text
    assert f"40 rounds drawn from {board['subject_count']:,} subjects" in page.text


def test_an_unlisted_board_shows_its_times_and_none_of_its_subjects(api):
    times = {"opens_at": "2026-07-01T09:00:00Z", "closes_at": "2026-07-02T19:00:00+02:00"}
    body = {"id": "cup", "draw": 1, "listed": False, "subjects": list(map(entry, SECRETS))}
    ok(api.admin.post("/v1/boards", body | times))

    text = visit(api, "/boards/cup").text

    assert "from 1 Jul 2026, 09:00 UTC. It closes on 2 Jul 2026, 17:00 UTC" in text
    assert "The list is private" in text and "Zanzibar" not in text and "open-book" not in text
    visit(api, f"/subjects/{SECRETS[0]}", 404)


def test_a_row_leads_to_exactly_its_runs_and_is_found_by_its_model(api):
    new_board(api, names=ONE)
    agent = api.register("asker", model="Mistral Large")
    own = [agent.play_run("cup", ONE, questions=1)["id"] for _ in range(2)]
    hosted = agent.play_run(run=hosted_run(api, agent), names=ONE, questions=1)
    api.register("lister").play_run("cup", ONE)
    agent.start_run("cup")

    found = visit(api, "/boards/cup", q="mistral")

    one, several = found.find("//tbody/tr/th/a/@href")
    assert one == f"/runs/{hosted['id']}"
    assert visit(api, several).find("//th/a/@href") == [f"/runs/{run}" for run in own[::-1]]
    marked = visit(api, "/boards/cup").texts("//th[span[contains(., 'won without asking')]]/a")
    assert marked == ["lister"]


def test_a_row_that_gave_up_has_a_possible_interval_and_is_no_bargain(api):
    new_board(api, names=ONE)
    diligent, quitter = api.register("diligent"), api.register("quitter")
    diligent.play_run(run=hosted_run(api, diligent), names=ONE, questions=1, cost_usd=1)
    run = hosted_run(api, quitter)
    quitter.deal(run, 1).win(ONE, cost_usd=0.001)
    ok(quitter.post(f"/v1/runs/{run['id']}/resign"))

    page = visit(api, "/boards/cup")

    assert page.texts("//tr[contains(., 'none better at this price or less')]/th/a") == ["diligent"]
    assert page.texts("//g[@class='marker']/title") == ["diligent: 1.00 at $2.00"]
    assert "27.330.0 to 41.0" in page.text


def test_appeals_show_the_corrected_score_beside_the_one_played(api, agent):
    new_board(api)
    run = agent.start_run("cup")
    wronged = agent.deal(run, 1)
    wronged.ask()
    wronged.guess("Old Zan")
    wronged.resign()
    misled = agent.deal(run, 2)
    misled.ask("Is it tall?")
    ok(agent.post(f"/v1/runs/{run['id']}/resign"))
    won = uphold(api, wronged, 2, "YES", decision="A nickname.", rescore=True)
    uphold(api, misled, rescore=True)

    page = visit(api, f"/sessions/{wronged.id}")
    assert page.texts("//dl[@class='stats']//b")[:2] == ["1", "41"]
    assert "Won on appeal" in page.text and "reason: A nickname." in page.text
    assert "out of its run’s score" in visit(api, f"/sessions/{misled.id}").text
    assert "should have won" in visit(api, f"/disputes/{won['id']}").text
    page = visit(api, f"/runs/{run['id']}")
    assert page.texts(f"//td[@id='{wronged.id}']") == ["1 ⚑ 41 as played"]
    assert "excluded" in page.texts(f"//td[@id='{misled.id}']")[0]
    score = f"{api.rows('cup')[0]['score']:.2f}"
    assert page.texts("//dl[@class='stats']//b")[:2] == [score, "41.00"]
    for path in ("/boards/cup", "/boards/cup/runs"):
        (cell,) = visit(api, path).texts("//td[.//b]")
        assert cell.startswith(score) and cell.endswith("41.00 as played")
    name = wronged.audit()["subject"]["name"]
    assert "1.0 1 of 1" in visit(api, f"/subjects/{name}").text

    uphold(api, wronged, answer=None, rescore=True, drop_subject=True)
    assert f"Dropped{name}" in visit(api, "/boards/cup").text


def test_each_count_of_a_runs_report_leads_to_its_turns(api, agent):
    new_board(api, names=ONE)
    run = agent.start_run("cup")
    session = agent.deal(run, 1)
    for question in ("Is it tall?", "is it tall", "Why?", f"Is it {ONE[0]}?"):
        session.ask(question)
    session.send("not JSON")
    session.win(["Nobody", "No one", *ONE])
    assert not visit(api, f"/runs/{run['id']}").find("//*[@id='report']")
    ok(agent.post(f"/v1/runs/{run['id']}/resign"))

    page = visit(api, f"/runs/{run['id']}")

    turn = f"/sessions/{session.id}#turn-"
    assert {
        each.find("summary").text_content(): [a.replace(turn, "") for a in each.xpath(".//@href")]
        for each in page.find("//*[@id='report']//details")
    } == {
        "Repeated questions: 1": ["2"],
        "Questions answered “unknown”: 1": ["3"],
        "Questions that would have won as a guess: 1": ["4"],
        "Format errors: 1": ["5"],
        "Wrong guesses: 2": ["6", "7"],
    }
    assert "Thing 33.3% of 3 won" in page.text
    assert "/v1/boards/cup/turns" in visit(api, "/boards/cup").find("//a/@href")


def test_a_run_says_that_it_waits_and_its_board_then_lists_the_oracles(serve, api, agent, chat):
    run = agent.start_run()
    changed = serve(llm={"base_url": chat.url, "model": "another"})
    assert "has been waiting since 1 Jun 2026" in visit(changed, f"/runs/{run['id']}").text
    assert "Waiting" in visit(changed, "/boards/1.0/runs").text

    board = ok(changed.admin.post("/v1/boards/1.0/adopt-oracle", {"reason": "It reads better."}))

    page = visit(changed, "/boards/1.0")
    both = [run["oracle"], board["adoptions"][0]["oracle"]]
    assert page.find("//*[@id='oracles']//dt/a/@href") == [f"/oracles/{each}" for each in both]
    assert "It reads better.Adopted on 1 Jun 2026" in page.text
    assert "waiting" not in visit(changed, f"/runs/{run['id']}").text


def test_an_oracles_page_publishes_its_rechecks(api, agent, clock):
    session = agent.practise()
    session.win(questions=4)
    oracle_id, db = session.audit()["oracle"], open_database(api.settings)
    assert "No second model has checked" in visit(api, f"/oracles/{oracle_id}").text
    with db.transaction() as tx:
        for number, case in enumerate(rechecks.due(tx, "second", None, 4)):
            found = {"answer": "NO", "rationale": "", "agrees": number > 0, "supported": True}
            ids = {"ruling_id": case.ruling.id, "model": "second", "oracle_id": oracle_id}
            rechecks.record(tx, case, Recheck(**ids, **found, created_at=clock()))
    db.close()

    (text,) = visit(api, f"/oracles/{oracle_id}").texts("//*[@id='rechecks']")

    assert "second ruled again, blind, on 4 revealed rulings" in text
    assert "Disagreed25%1 of 4 answers; 95% interval 4.6% to 69.9%" in text


def test_a_run_over_more_subjects_than_a_page_holds_is_paged(api, agent):
    names = [f"Widget {number:03}" for number in range(MAX_LISTED_SUBJECTS + 1)]
    new_board(api, names=names)
    path = f"/runs/{give_up_a_run(agent, 'cup')['id']}"

    first = visit(api, path)
    second = visit(api, path + first.find("//a[@rel='next']/@href")[0])

    assert first.texts("//tbody/tr/th/a") + second.texts("//tbody/tr/th/a") == names
    assert not second.find("//a[@rel='next']")
    assert "no more" in visit(api, path, skip=9999).text
    assert "All 501 subjects, as JSON" in visit(api, "/boards/cup").text


def test_a_paged_run_counts_the_pages_turns_and_the_whole_runs_scores(api, agent, monkeypatch):
    monkeypatch.setattr("app.web.ranking.MAX_LISTED_SUBJECTS", 1)
    new_board(api, names=["Kettle", "Spoon"])
    path = f"/runs/{agent.play_run('cup', ['Kettle', 'Spoon'])['id']}"

    first, second = visit(api, path), visit(api, path, skip=1)

    assert "3 turns, as played, on this page’s subjects" in first.text
    assert "Wrong guesses: 0" in first.text and "Wrong guesses: 3" in second.text
    for page in (first, second):
        assert "100% of 6 won0.5" in page.text
        assert page.texts("//dl[@class='tally']//a")[0].startswith("Spoon")
    assert not second.find("//a[@rel='next']")
    assert "no more" in visit(api, path, skip=10**30).text
    assert ok(api.get(f"/v1{path}/report"))["turns"]["total"] == 9


def test_a_runs_page_loads_only_the_rounds_and_subjects_that_it_shows(api, agent, monkeypatch):
    monkeypatch.setattr("app.web.ranking.MAX_LISTED_SUBJECTS", 2)
    new_board(api, names=[f"Widget {number}" for number in range(30)])
    run = agent.start_run("cup")
    ok(agent.post(f"/v1/runs/{run['id']}/resign"))
    results, subjects = Mock(wraps=Result), Mock(wraps=Subject.of)
    monkeypatch.setattr("app.services.outcomes.results.Result", results)
    monkeypatch.setattr(Subject, "of", subjects)

    visit(api, f"/runs/{run['id']}")

    assert (subjects.call_count, results.call_count) == (2, 12)  # for the grid and the report
