import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.guesser.cost_cap import CostCap
from app.guesser.halting import Stop


@given(cap=st.floats(0.01, 5), cost=st.floats(0.05, 2), rounds=st.integers(1, 40))
def test_the_cap_is_reached_and_passed_by_less_than_one_call(cap, cost, rounds):
    cost_cap = CostCap(cap)

    async def spend():
        with pytest.raises(Stop, match="--max-cost is reached"):
            while True:
                async with cost_cap.one_call():
                    await asyncio.sleep(0)
                    cost_cap.charge(cost, replied=True)

    async def all_spend():
        await asyncio.gather(*(spend() for _ in range(rounds)))

    asyncio.run(all_spend())

    assert cap - 1e-6 < cost_cap.spent < cap + cost
