"""The home page, boards, runs and oracles."""

from app.web.tables import ROWS_A_PAGE
from tests.referee import ok
from tests.web.pages import SECRETS, hosted_run, new_board, uphold, visit

ONE = SECRETS[:1]


def test_an_empty_board_says_how_to_enter(api):
    for path in ("/", "/boards/1.0"):
        text = visit(api, path).text
        assert "No run has finished yet" in text
        assert f"q20 bench --url {api.url} --board 1.0" in text
        assert "memorise" in text


def test_tiers_and_oracles_are_ranked_apart(serve):
    api, other = serve(), serve(sources="dossier,reference")
    new_board(api, names=ONE)
    hosted = api.register("hosted")
    hosted.play_run(run=hosted_run(api, hosted), names=ONE, questions=2)
    api.register("own").play_run("cup", ONE, questions=1)
    other.register("elsewhere").play_run("cup", ONE)

    page = visit(api, "/boards/cup")

    assert page.agents == ["hosted", "own", "elsewhere"]
    assert page.texts("//tbody/tr/td[@class='rank']") == ["1", "1", "1"]
    assert len(set(page.find("//div[@class='table-heading']//a/@href"))) == 2


def test_only_measured_costs_are_plotted(api):
    new_board(api, names=ONE)
    for name, questions, cost in [("thrifty", 0, 0.01), ("wasteful", 2, 1)]:
        agent = api.register(name)
        agent.play_run(run=hosted_run(api, agent), names=ONE, questions=questions, cost_usd=cost)
    api.register("boastful").play_run("cup", ONE, cost_usd=0)

    page = visit(api, "/boards/cup")

    assert page.texts("//g[@class='marker']/title") == ["thrifty: 0.00 at $0.0100"]
    assert page.texts("//g[@class='marker outclassed']/title") == ["wasteful: 2.00 at $3.00"]
    assert "$0.00 its own word" in page.text


def test_a_sort_keeps_ranks_and_puts_missing_figures_last(api):
    new_board(api, names=ONE)
    for questions, (name, cost) in enumerate([("silent", None), ("cheap", 0.01), ("dear", 1)]):
        api.register(name).play_run("cup", ONE, questions, cost_usd=cost)

    rising = visit(api, "/boards/cup", sort="cost_per_round_usd")
    falling = visit(api, "/boards/cup" + rising.find("//th[@aria-sort='ascending']/a/@href")[0])

    assert rising.agents == ["cheap", "dear", "silent"]
    assert falling.agents == ["dear", "cheap", "silent"]
    assert falling.texts("//tbody/tr/td[@class='rank']") == ["3", "2", "1"]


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
    assert "Only the best 12 rows are plotted" in first.text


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
    assert after.text.count("not played") == 5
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
