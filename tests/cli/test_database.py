import shutil
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from app.game.verify import verify
from tests.processes import environment, only_line, q20
from tests.referee import serving, settings_for
from tests.shared import DATA, needs_data


def test_a_backup_made_during_play_restores_whole(tmp_path, chat, either_database):
    saved, env = tmp_path / "backup.db", environment(tmp_path / "data", chat, either_database)
    with serving(settings_for(tmp_path / "data", chat, database_url=either_database)) as api:
        agent = api.register()
        game = agent.practise()
        game.win(questions=2)
        audit = game.audit(include="snapshots")
        with ThreadPoolExecutor() as pool:
            backing_up = pool.submit(q20, "backup", saved, env=env)
            while not backing_up.done():
                agent.practise().win(questions=2)
        assert backing_up.result().returncode == 0
    assert stat.S_IMODE(saved.stat().st_mode) == 0o600
    assert agent.key.encode() not in saved.read_bytes()
    assert "exists" in only_line(q20("backup", saved, env=env))

    (tmp_path / "restored").mkdir()
    shutil.copy(saved, tmp_path / "restored/q20.sqlite3")
    with serving(settings_for(tmp_path / "restored", chat)) as restored:
        game.player = agent.at(restored)
        assert game.audit(include="snapshots") == audit


def test_db_copy_moves_a_referee_to_postgresql_in_the_middle_of_a_round(
    api, agent, clock, postgres, chat
):
    agent.play_run()
    game = agent.practise()
    kept = [game.ask("Is it \0 naïve?")["receipt"], game.send(b"\xff").json()["receipt"]]
    url, env = postgres.new_database(), environment(api.settings.data_dir)
    assert q20("db", "copy", url, env=env).returncode == 0
    assert "already has agents" in only_line(q20("db", "copy", url, env=env))

    with serving(settings_for(api.settings.data_dir, chat, database_url=url), clock=clock) as moved:
        assert moved.rows() == api.rows()
        game.player = agent.at(moved)
        assert game.guess()["score"] == 2
        verify(game.audit(include="snapshots"), kept)


@pytest.mark.parametrize(
    ("arguments", "cure"),
    [
        (["backup", "new.db"], "Q20_DATA_DIR"),
        (["db", "copy"], "postgresql://"),
        (["import", "nowhere"], "holds no runs"),
    ],
)
def test_a_mistake_gets_one_line(tmp_path, arguments, cure):
    assert cure in only_line(q20(*arguments, env=environment(tmp_path)))


@needs_data
def test_import_works_while_serving(api):
    done = q20("import", DATA / "deep20bench/runs", env=environment(api.settings.data_dir))
    assert done.stdout.count("imported: ") == len(api.rows()) == 9
