"""How values are written and plotted."""

from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.game.rounds import Outcome
from app.oracle.rulings import Basis
from app.services.outcomes.figures import Figures
from app.store.tables import Ending, Tier
from app.web import filters, plots, wording
from retrieval.documents import Kind


@pytest.mark.parametrize(
    ("tokens", "words"),
    [
        (Outcome, wording.OUTCOMES),
        (Ending, wording.ENDINGS),
        (Tier, wording.TIERS),
        (Basis, wording.BASES),
        (Kind, wording.KINDS),
    ],
)
def test_every_token_has_its_words(tokens, words):
    assert set(get_args(tokens)) <= words.keys()


@pytest.mark.parametrize(
    "url",
    [
        "javascript:alert(1)//https://example.org",
        " https://example.org",
        "data:text/html,x",
        "//example.org",
        "https:///path",
        "httpſ://example.org",
        "https://example.org/\u202egnp.exe",
        "q20:dossier",
        None,
    ],
)
def test_only_web_addresses_are_live(url):
    assert not filters.is_web_url(url)
    assert filters.is_web_url("HTTPS://example.org/Temüjin?a=1#b")


@given(st.text(st.characters(categories=["Cc", "Cf", "Cs", "L"])))
def test_shown_text_can_be_sent_and_reorders_nothing(text):
    shown = filters.visible(text).encode().decode()

    assert not set(shown) & set("\0\x1b\u202d\u202e\u2067")
    assert set(filter(str.isalpha, text)) <= set(shown)


@given(st.lists(st.floats(0, 1e8), min_size=1, max_size=12))
def test_any_costs_fit_a_readable_axis_in_order(costs):
    axis = plots.cost_axis(Figures(cost_per_round_usd=cost) for cost in costs)

    places = [float(axis.at(cost).rstrip("%")) for cost in sorted(costs)]
    assert places == sorted(places) and 0 <= places[0] <= places[-1] <= 100
    assert 2 <= len(axis.ticks) <= plots.MAX_STEPS + 1
    assert axis.ticks[0] <= min(costs) and max(costs) <= axis.ticks[-1] * 1.000001


@pytest.mark.parametrize(
    ("seconds", "text"),
    [(None, "–"), (0.25, "250 ms"), (59.97, "1 min 0 s"), (5640, "1 h 34 min")],
)
def test_durations_read_naturally(seconds, text):
    assert filters.duration(seconds) == text
