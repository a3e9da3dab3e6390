import unicodedata

from hypothesis import given
from hypothesis import strategies as st

from q20_common.text import scrub
from tests.fake_chat import guesser
from tests.guesser.commands import MOVES, ROUNDS


@given(st.text(st.characters()))
def test_no_control_character_reaches_a_terminal(text):
    assert not any(unicodedata.category(c).startswith("C") for c in scrub(text))


def test_a_terminal_gets_a_bar_with_the_score_and_the_cost(bench, model):
    model.respond = guesser(*MOVES, cost=0.01)

    result = bench("--name", "[/red]", TTY_COMPATIBLE="1", TTY_INTERACTIVE="1", TERM="xterm")

    assert f"{ROUNDS}/{ROUNDS}" in result.stderr and "━" in result.stderr
    assert "score 1.5  $0.2500" in result.stderr
    assert "Agent     [/red]" in result.stdout


def test_time_left_is_shown_while_rounds_remain(bench):
    lines = [line for line in bench().stderr.splitlines() if line.startswith("Rounds")]

    assert [line.endswith(" left") for line in lines] == [True] * (ROUNDS - 1) + [False]
