"""What holds for every page: the policy, text as text, refusals, and secrets."""

import pytest

from app.services.limits import RATES, Rate
from subjects.bundled import bundled_subjects
from tests.referee import ok, refusal, serving, settings_for
from tests.walk import walk
from tests.web.pages import HOSTILE, SECRETS, hostile_site, new_board, visit


def test_strangers_text_stays_text_under_a_strict_policy(api):
    shown = 0
    for path in [*hostile_site(api), "/docs", f"/boards/cup?q={HOSTILE}"]:
        page = visit(api, path)
        policy = page.response.headers["content-security-policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy
        assert not page.find("//img | //style | //@style | //@*[starts-with(name(), 'on')]"), path
        assert not page.find("//script[not(@src)]"), path
        assert not {"\0", "\u202e"} & set(page.response.text), path
        for address in page.find("//script/@src | //link/@href"):
            assert address.startswith("/static/")
            assert api.get(address).status_code == 200
        for link in page.find("//a[starts-with(@href, 'http')]"):
            assert link.get("rel") == "nofollow noopener noreferrer ugc"
        shown += HOSTILE in page.text
    assert shown == 14


def test_every_link_within_the_site_leads_somewhere(api):
    links = {
        link.partition("#")[0] if link.startswith("/") else path.partition("?")[0] + link
        for path in hostile_site(api)
        for link in visit(api, path).find("//a/@href")
        if link.startswith(("/", "?"))
    }

    assert len(links) > 80
    assert [link for link in links if api.get(link).status_code != 200] == []


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("/leaderboard", 404, "no such page"),
        ("/subjects/Mario?variant=none", 404, "no such subject"),
        ("/subjects?category=none", 404, "no such category"),
        ("/subjects?pool=none", 404, "no such pool"),
        ("/boards/1.0/runs?row=none", 404, "no such row"),
        ("/sessions/ses_none", 404, "no such round"),
        ("/runs/run_none", 404, "no such run"),
        ("/boards/none", 404, "no such board"),
        ("/boards/none/runs", 404, "no such board"),
        ("/oracles/none", 404, "no such oracle"),
        ("/subjects/Nobody", 404, "no such subject"),
        ("/disputes/none", 404, "no such dispute"),
        ("/boards/1.0?sort=colour", 422, "gives as “sort”"),
        ("/boards/1.0?page=0", 422, "gives as “page”"),
        ("/disputes?cursor=x", 422, "gives as “cursor”"),
        ("/sessions/x/snapshots/y?start=one", 422, "gives as “start”"),
        ("/subjects/Mario?q=" + "x" * 1001, 422, "1000 characters"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_address_gets_a_page_that_says_why(api, path, status, words):
    assert words in visit(api, path, status).text


def test_a_hidden_round_is_hidden_from_its_agent_and_the_operator_too(api, agent):
    session = agent.practise()
    session.ask()
    (excerpt,) = ok(api.admin.get(f"{session.path}/audit"))["turns"][0]["excerpts"]

    for visitor in (api, agent, api.admin):
        for tail in ("", f"/snapshots/{excerpt['snapshot']}"):
            page = visit(visitor, f"/sessions/{session.id}{tail}", 403)
            assert "still hidden" in page.text
            assert "Mario" not in page.response.text


def test_no_page_names_a_sealed_subject_before_the_close(api, agent):
    new_board(api, sealed=True)
    rival = api.register("rival")
    for player in (agent, rival):
        ok(api.admin.post("/v1/boards/cup/invites", {"agent_id": player.agent["id"]}))
        run = player.play_run("cup", SECRETS, questions=1)
    session = ok(rival.get("/v1/sessions"))["items"][0]["id"]
    board, run_page = "/boards/cup?a=tester&b=rival", f"/runs/{run['id']}"
    paths = ["/", "/play", "/boards", "/disputes", "/boards/cup/runs", f"/oracles/{run['oracle']}"]
    refused = {f"/sessions/{session}": 403, f"/subjects/{SECRETS[0]}": 404}

    # A sealed board may hold a bundled subject, so those must not stand as examples either.
    names = ["Zanzibar", "Ocarina", *(subject.name for subject in bundled_subjects())]
    for path in [*paths, board, run_page, *refused]:
        html = visit(api, path, refused.get(path, 200)).response.text
        assert [name for name in names if name in html] == [], path
    assert api.get(f"/subjects/{SECRETS[0]}").text == api.get("/subjects/Nobody").text

    ok(api.admin.post("/v1/boards/cup/close"))
    for path in (board, run_page, f"/subjects/{SECRETS[0]}"):
        assert SECRETS[0] in visit(api, path).text


def test_a_banned_agents_name_is_gone_from_every_route(api):
    new_board(api, names=SECRETS[:1])
    rude = api.register("Rudename", model="Rudemodel")
    run = rude.play_run("cup", SECRETS, questions=1)
    session = rude.deal(run, 1)
    rude.start_run("cup")
    dispute = ok(rude.post("/v1/disputes", {"session": session.id, "turn": 1, "reason": "No."}))
    ok(api.admin.post(f"/v1/disputes/{dispute['id']}/decision", {"reason": "It stands."}))
    ids = {"board_id": "cup", "run_id": run["id"], "session_id": session.id, "name": SECRETS[0]}
    ids |= {"agent_id": run["agent_id"], "oracle_id": run["oracle"], "dispute_id": dispute["id"]}
    ids |= {"edition_id": "1.1", "sha256": "none"}

    def naming():
        return {route for route, response in walk(api, ids) if "Rude" in response.text}

    assert naming() >= {"GET /boards/{board_id}/runs", "GET /disputes", "GET /v1/leaderboard"}
    ok(api.admin.request("PATCH", f"/v1/agents/{run['agent_id']}", json={"banned": True}))
    assert naming() == set()


def test_pages_are_rate_limited_and_static_files_are_not(serve, monkeypatch):
    monkeypatch.setitem(RATES, "reads", Rate(60, by_address=20, by_agent=20))
    api = serve(rate_limits=True)
    for _ in range(RATES["reads"].by_address):
        api.get("/oracles/none")

    for path in ("/", "/play", "/boards/1.0", "/subjects", "/sessions/x", "/boards/1.0?page=x"):
        page = visit(api.admin, path, 429)
        assert f"Try again in {page.response.headers['retry-after']} second" in page.text
    assert api.get("/static/base.css").status_code == 200


def test_a_database_outage_gets_a_page(tmp_path, chat, postgres):
    with serving(settings_for(tmp_path, chat, database_url=postgres.new_database())) as api:
        postgres.stop()
        try:
            page = visit(api, "/", 503)
        finally:
            postgres.start()

    assert "database is unavailable" in page.text
    assert page.response.headers["retry-after"]


def test_pages_stay_out_of_the_api(api):
    paths = ok(api.get("/openapi.json"))["paths"]

    assert {path for path in paths if not path.startswith("/v1/")} == {"/healthz", "/metrics"}
    assert refusal(api.get("/v1/nothing")) == (404, "not_found")
    assert refusal(api.get("/static/nothing.css")) == (404, "not_found")


def test_robots_and_link_previews_get_what_they_ask_for(api):
    notes = api.get("/llms.txt").text
    (card,) = visit(api, "/").find("//meta[@property='og:image']/@content")

    assert f"{api.url}/v1/agents" in notes and "$url" not in notes
    assert api.get("/robots.txt").text.startswith("User-agent: *")
    assert api.get("/favicon.ico").headers["content-type"] == "image/svg+xml"
    assert api.get(card).headers["content-type"] == "image/png"
    assert api.request("HEAD", "/").status_code == 200
