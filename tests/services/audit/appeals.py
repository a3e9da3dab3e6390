"""Raising and deciding appeals, on boards of two made-up subjects."""

import json

NAMES = ["Zorblax", "Vextry"]
ENTRIES = [{"name": name, "category": "person", "description": "A maker."} for name in NAMES]


def appeal(agent, game, turn):
    return agent.post("/v1/disputes", {"session": game.id, "turn": turn, "reason": "Look again."})


def decide(api, disputed, **decision):
    body = {"reason": "Zorblax is so called.", "rescore": True} | decision
    return api.admin.post(f"/v1/disputes/{disputed['id']}/decision", body)


def exported(api, run):
    text = api.get(f"/v1/runs/{run['id']}/export", include="snapshots").text
    head, *audits = map(json.loads, text.splitlines())
    return head, audits


def scores(api, board):
    return [(row["agent"], row["score"], row["score_as_played"]) for row in api.rows(board)]
