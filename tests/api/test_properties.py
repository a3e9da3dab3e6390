"""Generated requests and generated play: never a 500, and every audit verifies."""

import itertools
import json
import subprocess
import sys

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    Bundle,
    RuleBasedStateMachine,
    initialize,
    rule,
    run_state_machine_as_test,
)

from app.game.verify import verify
from tests import fake_chat
from tests.fake_chat import ask, guess
from tests.referee import ADMIN_KEY, refusal

moves = st.one_of(
    st.builds(ask, st.sampled_from(["Is it red?", "is it RED"]) | st.text(max_size=20)),
    st.builds(guess, st.sampled_from(["Mario", "Luigi", "Wario", " "])),
    st.binary(max_size=20),
).map(lambda move: move if isinstance(move, bytes) else json.dumps(move).encode())


def test_any_sequence_of_moves_keeps_its_turns_and_verifies(api, chat, clock):
    names = itertools.count()

    class Play(RuleBasedStateMachine):
        games = Bundle("games")

        def __init__(self):
            super().__init__()
            self.agent = api.register(f"agent {next(names)}")
            self.acknowledged = {}
            chat.respond = fake_chat.referee()

        @initialize(target=games, edition=st.sampled_from(["1.0", "1.1"]))
        def open_first(self, edition):
            return self.open(edition)

        @rule(target=games, edition=st.sampled_from(["1.0", "1.1"]))
        def open(self, edition):
            game = self.agent.practise(edition=edition)
            self.acknowledged[game] = {}
            return game

        @rule(
            game=games,
            sent=st.lists(moves, min_size=1, max_size=6),
            offset=st.sampled_from([0, 0, 0, -1, 1]),
            reason=st.sampled_from([None, None, "stop", "length", "refusal"]),
        )
        def act(self, game, sent, offset, reason):
            for move in sent:
                response = game.send(move, turn=game.next_turn + offset, finish_reason=reason)
                if response.is_success:
                    turn = response.json()
                    first = self.acknowledged[game].setdefault(turn["turn"], (move, turn))
                    assert first == (move, turn)
                else:
                    assert refusal(response)[0] in (409, 422, 503)

        @rule(game=games)
        def resend_everything(self, game):
            for number, (move, turn) in self.acknowledged[game].items():
                assert game.send(move, turn=number).json() == turn

        @rule(model=st.sampled_from(["YES", "NO", "UNKNOWN", "garbage", "out_of_credit"]))
        def change_the_model(self, model):
            chat.respond = (
                fake_chat.referee(model) if model.isupper() else getattr(fake_chat, model)()
            )

        @rule(game=games)
        def resign(self, game):
            assert game.resign()["status"] == "finished"

        @rule()
        def wait(self):
            clock.advance(minutes=40)

        def teardown(self):
            for game, turns in self.acknowledged.items():
                game.resign()
                audit = game.audit(include="snapshots")
                verify(audit, [turn["receipt"] for _, turn in turns.values()])
                assert len(audit["turns"]) == len(turns)

    run_state_machine_as_test(Play, settings=settings(max_examples=20, stateful_step_count=15))


def test_schemathesis_finds_no_server_error_and_no_reply_outside_the_schema(api, agent, tmp_path):
    game, run = agent.practise(), agent.start_run()
    known = {"session_id": game.id, "run_id": run["id"], "board_id": "1.1", "edition_id": "1.0"}
    (tmp_path / "known.toml").write_text(
        "[parameters]\n" + "".join(f'{name} = "{value}"\n' for name, value in known.items())
    )
    checks = "not_a_server_error,content_type_conformance,response_schema_conformance"
    operators = ["--include-tag", "Operator"]
    for key, options, config in [
        (agent.key, ["--exclude-tag", "Operator"], ["--config-file", "known.toml"]),
        (agent.key, ["--exclude-tag", "Operator"], []),
        (ADMIN_KEY, operators, ["--config-file", "known.toml"]),
    ]:
        command = [sys.executable, "-m", "schemathesis.cli", *config, "run", *options]
        command += [f"{api.url}/openapi.json", "--header", f"Authorization: Bearer {key}"]
        command += ["--checks", checks, "--seed", "20", "--max-examples", "10"]
        command += ["--phases", "examples,coverage,fuzzing", "--suppress-health-check", "all"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout + done.stderr
        assert "generated" in done.stdout
