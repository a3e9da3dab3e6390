"""Only the referee can make a record that verifies with its key."""

import copy
import json
from contextlib import closing

import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from app.game import receipts, signatures
from app.game.verify import Unverified, verify, verify_run
from app.main import open_database
from app.store.copying import back_up
from tests import fake_chat
from tests.referee import ok, serving, settings_for
from tests.services.audit.appeals import ENTRIES, NAMES, appeal, decide, exported

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(), inner, max_size=2),
    max_leaves=3,
)


def key_of(api):
    return ok(api.get("/v1/signing-key"))["public_key"]


@pytest.fixture
def export(api, agent, chat):
    """A run of one round, with a rejected reply, a reversed appeal, and one that stands."""
    chat.respond = fake_chat.referee(cost=0.25)
    ok(api.admin.post("/v1/boards", {"id": "open", "draw": 1, "subjects": ENTRIES[:1]}))
    game = agent.deal(run := agent.start_run("open"), 1)
    game.ask("Is he naïve?", cost_usd=1, tokens=7)
    game.send(b"\xff")
    game.guess("Old Zorb")
    game.win(NAMES)
    undone = ok(decide(api, ok(appeal(agent, game, 1)), answer="NO"))
    ok(api.admin.post(f"/v1/disputes/{undone['id']}/reversal", {"reason": "A slip."}))
    ok(decide(api, ok(appeal(agent, game, 3)), answer="YES"))
    return exported(api, run)


def places(value, path=()):
    children = value.items() if isinstance(value, dict) else ()
    for key, child in enumerate(value) if isinstance(value, list) else children:
        yield (*path, key), child
        yield from places(child, (*path, key))


def with_value(record, path, value):
    record = holder = copy.deepcopy(record)
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = value
    return record


def rechecksummed(audit):
    """As any forger would."""
    return audit | {"checksum": receipts.checksum(audit)}


def test_changing_any_one_value_of_a_signed_record_fails(api, export):
    (head, (audit,)), key = export, key_of(api)
    assert verify_run(head, [audit], key=key) == key

    @settings(max_examples=400, suppress_health_check=[HealthCheck.too_slow])
    @given(st.sampled_from(list(places([head, audit]))), VALUES)
    def check(place, new):
        path, old = place
        assume(len(path) > 1 and (new != old or isinstance(new, bool) != isinstance(old, bool)))
        forged_head, forged = with_value([head, audit], path, new)
        if path != (1, "checksum"):
            forged = rechecksummed(forged)
        with pytest.raises(Unverified):
            verify_run(forged_head, [forged], key=key)

    check()


def test_no_value_escapes_the_signature(export):
    _, (audit,) = export
    for path, old in places(audit):
        for new in {None, f"{old} "} - {old if isinstance(old, str | None) else ""}:
            forged = with_value(audit, path, new)
            with pytest.raises(Unverified):
                verify(forged if path == ("checksum",) else rechecksummed(forged))


def test_a_record_that_is_signed_again_or_stripped_is_not_the_referees(api, export):
    (head, (audit,)), key, own = export, key_of(api), signatures.new_private_key()
    forged = audit | {"agent": "another"}
    resigned = rechecksummed(forged | {"signature": signatures.sign(own, forged)})
    assert verify(resigned) == signatures.public_key(own)
    with pytest.raises(Unverified, match="not the referee's key"):
        verify(resigned, key=key)
    with pytest.raises(Unverified, match="not signed by one key"):
        verify_run(head, [resigned])

    del forged["signature"], forged["checksum"], head["signature"]
    with pytest.raises(Unverified, match="signature was removed"):
        verify(forged)
    with pytest.raises(Unverified, match="not signed by one key"):
        verify_run(head, [audit])
    del forged["reversed_rescores"]
    with pytest.raises(Unverified, match="unsigned"):
        verify(forged, key=key)


def test_the_checksum_is_still_as_the_released_docs_give_it(export):
    _, (audit,) = export
    covered = {name: audit[name] for name in audit.keys() - {"checksum", "snapshots"}}
    text = json.dumps(covered, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    assert audit["checksum"] == receipts.sha256(text)


def test_replicas_share_the_key_a_backup_keeps_it_and_no_other_referee_has_it(
    api, serve, chat, tmp_path
):
    assert key_of(serve()) == key_of(api)
    restored, fresh = (settings_for(tmp_path / name, chat) for name in ("restored", "fresh"))
    with closing(open_database(api.settings)) as db:
        back_up(db, restored.sqlite_file())
    with serving(restored) as again, serving(fresh) as other:
        assert key_of(again) == key_of(api) != key_of(other)
