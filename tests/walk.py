"""A visit to every route, for the tests that none shows a hidden subject."""

import re

# Every route, as a request that tries to get at the board. A new route must be added here.
ROUTES = """
GET /
GET /boards
GET /boards/{board_id} ?a=winner&b=quitter
GET /boards/{board_id}/runs
GET /runs
GET /runs/{run_id}
GET /oracles/{oracle_id}
GET /play
GET /sessions/{session_id}
GET /sessions/{session_id}/snapshots/{sha256}
GET /subjects
GET /subjects/
GET /subjects ?q={name}
GET /subjects/{name:path}
GET /disputes
GET /disputes ?q={name}
GET /disputes/{dispute_id}
GET /docs
GET /openapi.json
GET /llms.txt
GET /robots.txt
GET /favicon.ico
GET /static/{name}
GET /healthz
GET /metrics
GET /openenv/schema
GET /v1/spending
GET /v1/agents
GET /v1/agents/me
GET /v1/editions
GET /v1/editions/{edition_id}
GET /v1/pools
GET /v1/subjects
GET /v1/subjects/{name:path}
GET /v1/rulings ?subject={name}
GET /v1/sessions
GET /v1/sessions/{session_id}
GET /v1/sessions/{session_id}/audit ?include=snapshots
GET /v1/sessions/{session_id}/snapshots/{sha256}
GET /v1/runs
GET /v1/runs/{run_id}
GET /v1/runs/{run_id}/export ?include=snapshots
GET /v1/runs/{run_id}/report
GET /v1/boards/{board_id}/turns
GET /v1/boards/{board_id}/turns ?format=csv
GET /v1/boards
GET /v1/boards/{board_id}
GET /v1/boards/{board_id}/runs
GET /v1/leaderboard ?board={board_id}
GET /v1/leaderboard ?board={board_id}&format=csv
GET /v1/compare ?board={board_id}&a=winner&b=quitter
GET /v1/oracles/{oracle_id}
GET /v1/signing-key
GET /v1/disputes
GET /v1/disputes ?q={name}
GET /v1/disputes/{dispute_id}
POST /mcp {"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"read_audit","arguments":{"session_id":"{session_id}"}}}
POST /mcp {"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"read_leaderboard","arguments":{"board":"{board_id}"}}}
POST /mcp {"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"start_round","arguments":{"subject":"{name}"}}}
POST /v1/contract/check {}
POST /v1/key-proof {"nonce":"1","proof":"2"}
POST /v1/prune {"days":0}
POST /v1/agents {"name":"winner"}
PATCH /v1/agents/me {}
PATCH /v1/agents/{agent_id} {}
POST /v1/agents/{agent_id}/key
POST /v1/agents/{agent_id}/runs {"board":"{board_id}"}
POST /v1/sessions {"subject":"{name}"}
POST /v1/sessions/{session_id}/actions ?turn=1
POST /v1/sessions/{session_id}/resign
POST /v1/sessions/{session_id}/withhold {"reason":null}
POST /v1/snapshots/{sha256}/withhold {"reason":null}
POST /v1/disputes {"session":"{session_id}","turn":1,"reason":"Why?"}
POST /v1/disputes/{dispute_id}/decision {"reason":"Because."}
POST /v1/disputes/{dispute_id}/rescore
POST /v1/disputes/{dispute_id}/reversal {"reason":"Because."}
POST /v1/runs {"board":"{board_id}"}
POST /v1/runs/{run_id}/sessions ?index=1
POST /v1/runs/{run_id}/resign
POST /v1/runs/{run_id}/extend
POST /v1/runs/{run_id}/void {"reason":"Because."}
POST /v1/boards {"id":"cup","subjects":[{}]}
POST /v1/boards/{board_id}/invites {"agent_id":"{agent_id}"}
DELETE /v1/boards/{board_id}/invites/{agent_id}
GET /v1/boards/{board_id}/contest
PATCH /v1/boards/{board_id} {}
POST /v1/boards/{board_id}/adopt-oracle {"reason":"Because."}
GET /v1/boards/{board_id}/gather
POST /v1/boards/{board_id}/gather
POST /v1/boards/{board_id}/close
"""  # noqa: E501
REQUESTS = [[*line.split(" ", 2), ""][:3] for line in ROUTES.strip().splitlines()]


def walk(visitor, values):
    """All that each route says to this visitor."""
    for method, path, extra in REQUESTS:

        def fill(text):
            return re.sub(r"\{(\w+)(:path)?\}", lambda name: values[name[1]], text)

        query, body = (extra, "") if extra.startswith("?") else ("", extra)
        headers = {"Accept": "application/json", "Content-Type": "application/json"}
        response = visitor.request(method, fill(path + query), headers, content=fill(body))
        assert response.status_code < 500, path
        assert path != "/mcp" or response.status_code == 200
        yield f"{method} {path}", response
