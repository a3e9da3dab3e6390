import pytest

from app.services import gatherer
from tests import fake_chat
from tests.processes import q20
from tests.referee import ADMIN_KEY, ok, refusal, serving, settings_for, wait_until
from tests.wikimedia import entry

CONTACT = "operator@example.org"


@pytest.fixture(autouse=True)
def short_rests(monkeypatch):
    monkeypatch.setattr(gatherer, "FIRST_REST_SECONDS", 0.01)
    monkeypatch.setattr(gatherer, "LONGEST_REST_SECONDS", 0.05)


@pytest.fixture
def api(serve, wikimedia):
    return serve(**wikimedia.settings())


@pytest.fixture
def until(clock):
    """Waits while Wikimedia's minutes fly by."""
    return lambda condition: wait_until(lambda: clock.advance(seconds=10) or condition())


def make_board(api, count, dossier=True, **shape):
    subjects = [entry(f"Gadget{number}", dossier) for number in range(count)]
    ok(api.admin.post("/v1/boards", {"id": "cup", "subjects": subjects, **shape}))


def is_gathered(api, board="cup"):
    return api.evidence(board)["pages"] == "gathered"


def kinds_read(agent, run):
    game = agent.deal(run, 1)
    game.ask()
    turn = ok(agent.admin.get(f"{game.path}/audit"))["turns"][0]
    return {each["kind"] for each in turn["excerpts"] + turn["uncited"]} - {"description"}


def test_with_no_contact_a_world_run_asks_wikimedia_nothing(api, agent, chat, wikimedia):
    chat.respond = fake_chat.referee(cite=())
    run = agent.start_run("world")
    for index in range(1, 9):
        agent.deal(run, index).ask()
    assert ok(agent.post(f"/v1/runs/{run['id']}/resign"))["flags"] == {"degraded": 0}
    assert wikimedia.requests == []
    assert api.evidence("world")["pages"] == "not_gathered"
    assert "dossiers alone" in api.get("/boards/world").text


def test_a_contact_starts_the_bundled_boards(serve, wikimedia, until):
    api = serve(**wikimedia.settings(), contact=CONTACT)
    until(lambda: is_gathered(api, "1.0"))
    assert api.evidence("world")["pages"] == "gathering"
    assert wikimedia.refused == 0


def test_a_run_keeps_the_evidence_that_it_started_with(api, agent, wikimedia, until):
    make_board(api, 4, draw=1)
    early = agent.start_run("cup")  # a minute's share is too small for four subjects
    until(lambda: is_gathered(api))
    late = (other := api.register("other")).start_run("cup")
    assert (early["gathered_pages"], late["gathered_pages"]) == (False, True)
    assert kinds_read(agent, early) == {"dossier"}
    assert kinds_read(other, late) == {"dossier", "wikipedia"}
    assert wikimedia.articles_read == [f"Gadget{number}" for number in range(4)]
    assert (wikimedia.searches, wikimedia.refused) == ([], 0)


def test_without_dossiers_a_run_waits_for_the_pages(api, agent, until):
    make_board(api, 4, dossier=False)
    refused = agent.post("/v1/runs", {"board": "cup"})
    assert refusal(refused) == (503, "gathering")
    assert int(refused.headers["Retry-After"]) > 0
    assert "No run can start" in api.get("/boards/cup").text
    until(lambda: is_gathered(api))
    assert kinds_read(agent, agent.start_run("cup")) == {"wikipedia"}


def test_gathering_leaves_room_for_practice(api, agent, wikimedia):
    make_board(api, 20)
    wait_until(lambda: len(wikimedia.requests) == 5)
    game = agent.practise()
    game.ask()
    game.resign()
    assert "Mario" in wikimedia.articles_read
    assert (game.audit()["flags"], wikimedia.refused) == ([], 0)


def test_it_resumes_after_a_restart(tmp_path, chat, clock, database_url, serve, wikimedia, until):
    first = settings_for(tmp_path / "data", chat, database_url=database_url, **wikimedia.settings())
    with serving(first, clock=clock) as api:
        make_board(api, 5)
        wait_until(lambda: api.evidence("cup")["subjects_gathered"] == 2)
    clock.advance(minutes=3)
    api = serve(**wikimedia.settings())
    until(lambda: is_gathered(api))
    assert [wikimedia.articles_read.count(f"Gadget{n}") for n in (0, 1, 4)] == [1, 1, 1]


def test_a_few_dead_pages_are_given_up(api, wikimedia, until):
    wikimedia.down = {"Gadget3"}
    make_board(api, 10)
    until(lambda: is_gathered(api))
    assert api.evidence("cup")["subjects_unreachable"] == 1
    assert wikimedia.articles_read.count("Gadget3") == gatherer.ATTEMPTS


def test_an_outage_is_waited_out_and_never_frozen_in(api, wikimedia, until):
    wikimedia.down = {"Gadget0", "Gadget1"}
    make_board(api, 2, dossier=False)
    until(lambda: wikimedia.articles_read.count("Gadget1") > gatherer.ATTEMPTS + 1)
    assert not api.evidence("cup")["playable"]
    wikimedia.down = set()
    until(lambda: is_gathered(api))
    assert api.evidence("cup")["subjects_gathered"] == 2


def test_the_command_shows_progress_and_can_skip_what_is_unreachable(api, wikimedia):
    wikimedia.down = {"Gadget1"}
    make_board(api, 2, dossier=False, sealed=True)
    wait_until(lambda: api.evidence("cup")["subjects_unreachable"])
    env = {"Q20_URL": api.url, "Q20_ADMIN_KEY": ADMIN_KEY}
    done = q20("admin", "gather", "cup", "--skip-unreachable", env=env)
    assert done.returncode == 0, done.stderr
    assert "HTTP 500" in done.stdout
    assert "Gadget" not in done.stdout + done.stderr
    assert is_gathered(api)


def test_pruning_spares_gathered_pages(api, agent, clock, until):
    make_board(api, 1, dossier=False)
    until(lambda: is_gathered(api))
    clock.advance(days=400)
    ok(api.admin.post("/v1/prune", {"days": 0}))
    assert kinds_read(agent, agent.start_run("cup")) == {"wikipedia"}


def test_a_boards_degraded_ruling_never_lapses(serve, chat, clock, wikimedia):
    wikimedia.down = {None}
    engine = wikimedia.settings()["wikipedia_url"]
    api = serve(sources="dossier,searxng", searxng_url=engine)
    make_board(api, 1)
    chat.respond = fake_chat.referee(cite=())
    agent, rival = api.register(), api.register("rival")
    assert agent.play_run("cup", ["Gadget0"], questions=1)["flags"]["degraded"] == 5
    clock.advance(days=90)
    chat.respond = fake_chat.referee("NO")
    assert rival.deal(rival.start_run("cup"), 1).ask("Is it famous for thing 0?")["reply"] == "YES"
