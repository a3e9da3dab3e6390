"""Playing at /play in real Chromium."""

import re

import pytest
from playwright.sync_api import expect

from tests import fake_chat
from tests.referee import Round, Visitor, ok, serving, settings_for
from tests.web.browser import AUDIT, answers, ask, assert_accessible, give_up, guess, start
from tests.web.pages import HOSTILE


def round_of(page, api):
    """The browser's round, to be played behind its back."""
    guest = Visitor(api.http, page.evaluate("localStorage['q20.key']"))
    return Round(guest, ok(guest.get("/v1/sessions"))["items"][0])


def break_the_model(chat):
    """Returns its mend. The wait is too long for the referee or the page to sit out."""
    healthy, chat.respond = chat.respond, fake_chat.outage(retry_after=120)
    return lambda: setattr(chat, "respond", healthy)


def test_a_person_plays_the_embedded_model_and_lands_on_the_audit(tmp_path, page):
    with serving(settings_for(tmp_path)) as api:
        start(page, api)
        expect(page.get_by_text("the embedded model, which is for practice")).to_be_visible()
        expect(page.get_by_role("heading", name="Category: video game character")).to_be_visible()
        ask(page, "Is he a plumber?")
        expect(answers(page)).to_have_count(1)
        ruled = round_of(page, api).read()["messages"][-1]["content"]
        guess(page, "Pikachu")
        expect(answers(page)).to_have_text([ruled, "NO"])
        expect(page.get_by_role("status")).to_have_text("Turn 2: NO. 48 turns left.")
        assert_accessible(page)
        guess(page, "Mario")

        expect(page).to_have_url(AUDIT)
        expect(page.get_by_role("heading", level=1)).to_have_text("Mario")
        expect(page.get_by_text("A guess named the subject.")).to_be_visible()
        expect(page.get_by_text("the embedded model, which is for practice")).to_be_visible()
        assert_accessible(page)
        page.close()  # while its server is up


def test_a_random_round_survives_a_reload_and_can_be_given_up(api, page):
    start(page, api, query="")
    ask(page, f"Is it {HOSTILE}?")
    expect(answers(page)).to_have_text(["YES"])

    page.reload()
    expect(page.locator("#turns bdi")).to_have_text([f"Is it {HOSTILE}?"])
    give_up(page)
    expect(page.get_by_text("The Guesser gave up.")).to_be_visible()

    start(page, api)
    assert len(ok(api.admin.get("/v1/agents"))["items"]) == 1


def test_a_passing_refusal_is_retried_unasked(api, page, refusals):
    refusals.append(429)
    start(page, api)
    busy = {"status": 429, "headers": {"Retry-After": "1"}, "json": {"code": "rate_limited"}}
    page.route(re.compile("/actions"), lambda route: route.fulfill(**busy), times=1)

    ask(page)

    expect(answers(page)).to_have_text(["YES"])
    assert round_of(page, api).read()["counted"] == 1


def test_a_pending_turn_is_resumed_after_an_outage_and_a_reload(api, chat, page, refusals):
    refusals.append(503)
    start(page, api)
    mend = break_the_model(chat)
    ask(page)
    expect(page.get_by_role("alert")).to_contain_text("The turn is kept")

    page.reload()
    expect(answers(page)).to_have_text(["Waiting"])
    expect(page.get_by_role("alert")).to_contain_text("The turn is kept")
    mend()
    page.get_by_role("button", name="Try again").click()

    expect(answers(page)).to_have_text(["YES"])
    assert round_of(page, api).read()["counted"] == 1


def test_a_question_sent_from_a_stale_tab_is_kept_and_not_played(api, page, refusals):
    refusals.append(409)
    start(page, api)
    round_of(page, api).send("not JSON")

    ask(page, "Is it tall?")

    expect(answers(page)).to_have_text(["FORMAT_ERROR"])
    expect(page.get_by_label("Your question")).to_have_value("Is it tall?")
    expect(page.get_by_text("Your move wasn’t sent")).to_be_visible()
    page.keyboard.press("Enter")
    expect(answers(page)).to_have_text(["FORMAT_ERROR", "YES"])
    expect(page.get_by_text("Your move wasn’t sent")).to_be_hidden()


def test_at_the_limit_only_the_final_guess_is_offered(api, page):
    start(page, api)
    session = round_of(page, api)
    for _ in range(50):
        session.ask()

    page.reload()
    expect(page.get_by_label("Your guess")).to_be_focused()
    expect(page.get_by_label("Your question")).to_be_hidden()
    guess(page, "Luigi")

    expect(page.get_by_text("the final guess was wrong")).to_be_visible()


def test_a_round_left_idle_ends_on_its_audit(api, clock, page, refusals):
    refusals.append(409)
    start(page, api)
    clock.advance(hours=2)

    ask(page)

    expect(page.get_by_text("The time for the round ran out.")).to_be_visible()


def test_a_key_that_no_longer_works_is_replaced(api, page, refusals):
    refusals.append(401)

    def replace_key():
        guest = ok(api.admin.get("/v1/agents"))["items"][0]
        ok(api.admin.post(f"/v1/agents/{guest['id']}/key"))

    start(page, api)
    replace_key()
    ask(page)
    expect(page.get_by_role("alert")).to_contain_text("no longer knows your key")
    page.get_by_role("button", name="Start a round").click()
    give_up(page)

    replace_key()  # between rounds, the player needn't even hear of it
    start(page, api)
    assert len(ok(api.admin.get("/v1/agents"))["items"]) == 3


def test_with_registration_closed_a_key_from_the_operator_plays(serve, page, refusals):
    refusals.append(403)
    api = serve(registration="closed")
    invited = api.admin.register("invited")

    page.goto(f"{api.url}/play")
    page.get_by_role("button", name="Start a round").click()
    expect(page.get_by_role("alert")).to_contain_text("Registration is closed")
    page.get_by_label("Your agent’s key").fill(invited.key)
    page.keyboard.press("Enter")

    expect(page.get_by_label("Your question")).to_be_focused()
    assert len(ok(invited.get("/v1/sessions"))["items"]) == 1


def test_the_embedded_model_takes_names_as_people_type_them(tmp_path, page):
    with serving(settings_for(tmp_path)) as api:
        for subject, typed in [("Stephen King", "steven king"), ("Marie Curie", "curie")]:
            start(page, api, f"?subject={subject}")
            guess(page, "tv")
            expect(page.get_by_role("status")).to_have_text("Turn 1: NO. 49 turns left.")
            guess(page, typed)
            expect(page.get_by_text("A guess named the subject.")).to_be_visible()
        page.close()  # while its server is up


def test_a_question_that_names_someone_is_offered_as_a_guess(api, chat, page):
    start(page, api, "?subject=Albert Einstein")
    offer = page.locator("#offer button")
    ask(page, "is it einstein")
    expect(offer).to_have_text("Guess “einstein”")
    assert_accessible(page)
    ask(page, "Is it Mario?")  # a name that isn't the subject's gets the same offer
    expect(offer).to_have_text("Guess “Mario”")
    offer.click()
    expect(page.locator("#turns bdi").last).to_have_text("Guess: Mario")
    expect(offer).to_be_hidden()

    spot = "async (text) => (await import('/static/names.js')).nameIn(text)"
    plain = ["is it alive", "Is it a person?", "Is it bigger than a cat?", "Did he know Einstein?"]
    assert [page.evaluate(spot, question) for question in plain] == [None] * 4
    assert page.evaluate(spot, "Is the answer the eiffel tower?") == "eiffel tower"


def test_after_a_wrong_guess_the_next_name_is_a_guess_too(api, page):
    start(page, api)
    guess(page, "Luigi")
    expect(answers(page)).to_have_text(["NO"])
    expect(page.get_by_label("Your guess")).to_be_editable()

    page.keyboard.type("Mario\n")

    expect(page.get_by_text("A guess named the subject.")).to_be_visible()


def test_an_unknown_is_explained_only_where_the_question_alone_decided_it(api, chat, page):
    reason = "This is not a yes-or-no question."
    chat.respond = fake_chat.says("UNKNOWN", reason=reason)
    start(page, api)
    ask(page, "What colour is it?")
    expect(page.get_by_role("status")).to_have_text(f"Turn 1: UNKNOWN. {reason} 49 turns left.")
    ask(page, "Is he happy?")
    expect(answers(page)).to_have_count(2)

    page.reload()

    expect(page.locator("#turns small")).to_have_text([reason])
    assert round_of(page, api).read()["reasons"] == {"1": reason}


def test_giving_up_takes_a_confirmation(api, page):
    start(page, api)
    page.get_by_role("button", name="Guess").focus()
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("button", name="Keep playing")).to_be_focused()
    assert_accessible(page)

    page.keyboard.press("Enter")

    expect(page.get_by_role("dialog")).to_be_hidden()
    assert round_of(page, api).read()["status"] == "active"


@pytest.mark.parametrize(
    ("choice", "category"), [("Carry on", "person"), ("Give it up", "video game character")]
)
def test_a_subject_asked_for_during_another_round_is_a_choice(api, page, choice, category):
    start(page, api, "?subject=Albert Einstein")

    page.goto(f"{api.url}/play?subject=Mario")
    expect(page.get_by_text("under way, and asked for one on Mario")).to_be_visible()
    page.get_by_role("button", name=choice).press("Enter")
    expect(page.get_by_label("Your question")).to_be_focused()
    page.reload()

    expect(page.get_by_label("Your question")).to_be_focused()
    expect(page.locator("#category")).to_have_text(f"Category: {category}")


def test_the_pool_is_played_by_category_under_rules_that_are_explained_and_kept(api, page):
    page.goto(f"{api.url}/play")
    doubt = page.get_by_text("Probably true, though the referee has doubts")
    expect(page.get_by_text("no move for 60 minutes ends as lost")).to_be_visible()
    expect(doubt).to_be_hidden()
    page.get_by_label("Subject").select_option("world/food")
    page.get_by_label("Rules").select_option("1.1")
    expect(doubt).to_be_visible()

    for _ in range(2):
        start(page, api, query="")
        expect(page.locator("#category")).to_have_text("Category: food")
        expect(page.locator("#remaining")).to_have_text("40 turns left")
        expect(doubt).to_be_visible()
        give_up(page)
