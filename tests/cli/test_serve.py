import json
import re
import socket
import stat

import pytest

from tests.postgres import free_port
from tests.processes import Server, environment, only_line, q20
from tests.referee import Visitor


def test_the_admin_key_is_generated_shown_once_and_kept(tmp_path, chat):
    env = environment(tmp_path, chat, Q20_ADMIN_KEY="")
    with Server(env) as first:
        first.ready()
        key = re.search(r"Admin key .*: (\S+)", first.output)[1]
    assert stat.S_IMODE((tmp_path / "admin-key").stat().st_mode) == 0o600
    with Server(env) as second:
        api = second.ready()
        assert Visitor(api.http, key).get("/v1/spending").status_code == 200
        assert key not in second.output
        assert json.loads(second.output.splitlines()[1])["route"] == "/healthz"


@pytest.mark.parametrize(
    ("settings", "cure"),
    [
        ({"Q20_SOURCES": "dossier,bing"}, "Q20_SOURCES"),
        ({"Q20_SOURCES": "brave"}, "Q20_BRAVE_API_KEY"),
        ({"Q20_BUDGET_USD": "lots"}, "Q20_BUDGET_USD"),
        ({"Q20_LLM_MODEL": ""}, "Q20_LLM_MODEL"),
        ({"Q20_LLM_BASE_URL": "localhost:11434"}, "http://"),
        ({"Q20_JUDGE_MODLE": "m"}, "Q20_JUDGE_MODLE"),
        ({"Q20_SUBJECTS": "missing.json"}, "missing.json"),
        ({"Q20_DATA_DIR": "/dev/null/data"}, "Q20_DATA_DIR"),
        ({"Q20_DATABASE_URL": "mysql://u:secret@localhost/q20"}, "postgresql://"),
        (
            {"Q20_DATABASE_URL": f"postgresql://u:secret@127.0.0.1:{free_port()}/q"},
            "Q20_DATABASE_URL",
        ),
    ],
)
def test_a_bad_setting_stops_start_up_with_one_line(tmp_path, chat, settings, cure):
    line = only_line(q20("serve", "--port", "0", env=environment(tmp_path, chat, **settings)))
    assert cure in line
    assert "secret" not in line


def test_a_damaged_database_stops_start_up_with_one_line(tmp_path, chat):
    (tmp_path / "q20.sqlite3").write_text("not a database" * 100)
    assert "q20.sqlite3" in only_line(q20("serve", "--port", "0", env=environment(tmp_path, chat)))


def test_a_failed_download_stops_start_up_with_one_line(tmp_path):
    nowhere = {"HF_ENDPOINT": f"http://127.0.0.1:{free_port()}", "HF_HOME": str(tmp_path / "hub")}
    env = environment(tmp_path, Q20_CACHE_DIR=str(tmp_path / "cache"), **nowhere)
    assert "Q20_LLM_BASE_URL" in only_line(q20("serve", "--port", "0", env=env))


def test_a_busy_port_stops_start_up_with_one_line(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        line = only_line(q20("serve", "--port", taken.getsockname()[1], env=environment(tmp_path)))
    assert "in use" in line
    assert "--port" in line
