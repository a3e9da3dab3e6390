"""Pages as parsed HTML, and the play that fills them."""

import re

import lxml.html

from tests.referee import ok

HOSTILE = '<img src=x onerror=alert(1)>"><script>alert(1)</script>{{7*7}}'
SECRETS = ["Zanzibar Quince", "Yorick's Ocarina"]


class Html:
    def __init__(self, response, status=200):
        assert response.status_code == status, response.text
        assert response.headers["content-type"] == "text/html; charset=utf-8"
        self.response = response
        self.tree = lxml.html.fromstring(response.text)
        (self.text,) = self.texts("//main")

    def find(self, xpath):
        return self.tree.xpath(xpath)

    def texts(self, xpath):
        return [re.sub(r"\s+", " ", node.text_content()).strip() for node in self.find(xpath)]

    @property
    def agents(self):
        """The names in the leaderboard's tables, from the top."""
        return self.texts("//tbody/tr/th/a[contains(@href, '/runs')]")


def visit(visitor, path, status=200, **params):
    return Html(visitor.get(path, **params), status)


def entry(name, **more):
    return {"name": name, "category": "thing", "description": f"{name} is a thing."} | more


def new_board(api, board="cup", names=SECRETS, sealed=False, **more):
    subjects = [entry(name, **more) for name in names]
    body = {"id": board, "edition": "1.1", "sealed": sealed, "subjects": subjects}
    return ok(api.admin.post("/v1/boards", body))


def hosted_run(api, agent, board="cup"):
    return ok(api.admin.post(f"/v1/agents/{agent.agent['id']}/runs", {"board": board}))


def uphold(api, session, turn=1, answer="NO", reason="It is wrong.", decision="So it is.", **more):
    dispute = ok(api.post("/v1/disputes", {"session": session.id, "turn": turn, "reason": reason}))
    body = {"answer": answer, "reason": decision, **more}
    return ok(api.admin.post(f"/v1/disputes/{dispute['id']}/decision", body))


def excerpt_path(session, excerpt):
    span = f"start={excerpt['start']}&end={excerpt['end']}"
    return f"/sessions/{session.id}/snapshots/{excerpt['snapshot']}?{span}"


def hostile_site(api):
    """Puts markup wherever a stranger or a catalog can, and returns a path to each kind of page."""
    long = "W" * 30
    agent = api.register(HOSTILE + long, model=HOSTILE, url='https://example.org/"onclick="x')
    new_board(api, names=[HOSTILE], category=HOSTILE[:28], aliases=[HOSTILE + "2"])
    run = hosted_run(api, agent)
    session = agent.deal(run, 1)
    session.ask(f"Is it \u202e{HOSTILE} {long * 20}?")
    session.send(f"\0\u202e{HOSTILE}{long * 50}".encode() + b"\xff")
    session.guess(f"Not {HOSTILE}", HOSTILE)
    agent.play_run(run=run, names=[HOSTILE], cost_usd=0.01)
    api.register("rival").play_run("cup", [f"Not {HOSTILE}", HOSTILE], questions=1)
    dispute = uphold(api, session, reason=HOSTILE + long * 20, decision=HOSTILE)
    undone = uphold(api, session, 3, "YES", decision=HOSTILE, rescore=True)
    ok(api.admin.post(f"/v1/disputes/{undone['id']}/reversal", {"reason": HOSTILE + long * 20}))
    won = uphold(api, session, 3, "YES", decision=HOSTILE, rescore=True)
    first, second = api.rows("cup")
    (subject,) = visit(api, "/boards/cup").find("//dd/a[starts-with(@href, '/subjects/')]/@href")
    return [
        *("/", "/play", "/boards", "/subjects", "/disputes", "/boards/world", "/boards/cup/runs"),
        f"/play?subject={long * 5}",
        f"/boards/cup?a={first['id']}&b={second['id']}",
        f"/runs/{run['id']}",
        f"/runs/{agent.start_run('cup')['id']}",
        f"/oracles/{run['oracle']}",
        f"/sessions/{session.id}",
        excerpt_path(session, session.audit()["turns"][0]["excerpts"][0]),
        subject,
        f"{subject}&q=script",
        "/disputes?q=script",
        *(f"/disputes/{each['id']}" for each in (dispute, won)),
    ]
