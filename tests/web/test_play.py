"""Playing at /play in real Chromium."""

import re

import pytest
from playwright.sync_api import expect

from app.web.wording import ANSWERS
from subjects.pools import pool_named
from tests import fake_chat
from tests.referee import Round, Visitor, ok, serving, settings_for, wait_until
from tests.web.browser import (
    answers,
    ask,
    assert_accessible,
    give_up,
    guess,
    start,
    win,
)
from tests.web.pages import HOSTILE


def round_of(page, api):
    """The browser's round, to be played behind its back."""
    guest = Visitor(api.http, page.evaluate("localStorage['q20.key']"))
    return Round(guest, ok(guest.get("/v1/sessions"))["items"][0])


def verdict(page):
    return page.locator("#verdict:visible")


def guess_anyway(page, name):
    guess(page, name)
    page.get_by_role("button", name="Guess it anyway").click()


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
        expect(answers(page)).to_have_text([ANSWERS[ruled], "No"])
        expect(page.get_by_role("status")).to_have_text("Turn 2: No. 48 turns left.")
        assert_accessible(page)
        win(page, "Mario")

        expect(page.get_by_role("heading", level=1)).to_have_text("Mario")
        expect(page.get_by_text("A guess named the subject.")).to_be_visible()
        expect(page.get_by_text("the embedded model, which is for practice")).to_be_visible()
        assert_accessible(page)
        page.close()  # while its server is up


def test_a_random_round_survives_a_reload_and_can_be_given_up(api, page):
    start(page, api, query="")
    ask(page, f"Is it {HOSTILE}?")
    expect(answers(page)).to_have_text(["Yes"])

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

    expect(answers(page)).to_have_text(["Yes"])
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

    expect(answers(page)).to_have_text(["Yes"])
    assert round_of(page, api).read()["counted"] == 1


def test_a_question_sent_from_a_stale_tab_is_kept_and_not_played(api, page, refusals):
    refusals.append(409)
    start(page, api)
    round_of(page, api).send("not JSON")

    ask(page, "Is it tall?")

    expect(answers(page)).to_have_text(["Format error"])
    expect(page.get_by_label("Your question")).to_have_value("Is it tall?")
    expect(page.get_by_text("That move wasn’t played")).to_be_visible()
    page.keyboard.press("Enter")
    expect(answers(page)).to_have_text(["Format error", "Yes"])
    expect(page.get_by_text("That move wasn’t played")).to_be_hidden()


def test_at_the_limit_only_the_final_guess_is_offered(api, page):
    start(page, api)
    session = round_of(page, api)
    for _ in range(50):
        session.ask()

    page.reload()
    expect(page.get_by_label("Your guess")).to_be_focused()
    expect(page.get_by_label("Your question")).to_be_hidden()
    guess(page, "Pikachu")

    expect(page.get_by_text("your final guess was wrong")).to_be_visible()


def test_a_round_left_idle_says_so(api, clock, page, refusals):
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
        for subject, typed, send in [
            ("Stephen King", "steven king", guess_anyway),
            ("Marie Curie", "curie", guess),
        ]:
            start(page, api, f"?subject={subject}")
            guess(page, "tv")
            expect(page.get_by_role("status")).to_have_text("Turn 1: No. 49 turns left.")
            send(page, typed)
            expect(verdict(page)).to_have_text("You got it!")
        page.close()  # while its server is up


def offered(page, question):
    """What the page offers to guess, once it has heard from the lists about `question`."""
    turns = answers(page).count()
    with page.expect_response(re.compile("/v1/subjects")) as lookup:
        ask(page, question)
    lookup.value.finished()
    expect(answers(page)).to_have_count(turns + 1)
    page.evaluate("fetch('/healthz')")  # a round trip, by which the page has acted on the lists
    return page.locator("#offer button:visible").all_inner_texts()


def test_a_question_that_names_a_possible_subject_is_offered_as_a_guess(api, page):
    start(page, api, "?subject=Albert Einstein")
    offer = page.locator("#offer button:visible")
    ask(page, "is it einstein")
    expect(offer).to_have_text("Guess “Albert Einstein”")
    assert_accessible(page)
    ask(page, "Is it Cleopatra?")  # one that isn't the subject, but could be, gets the same offer
    expect(offer).to_have_text("Guess “Cleopatra”")
    offer.click()

    expect(page.locator("#turns bdi").last).to_have_text("Guess: Cleopatra")
    assert offered(page, "Is it Cleopatra?") == []


def test_no_guess_is_offered_of_another_category_or_list(api, page):
    start(page, api, "?subject=Garfield")
    for question in ("Is it a cat?", "Is it Mario?", "Is it Spider-Man?"):
        assert offered(page, question) == [], question
    assert offered(page, "Is it Darth Vader?") == ["Guess “Darth Vader”"]


def test_what_a_question_names_depends_on_the_round(api, page):
    page.goto(f"{api.url}/play")
    spot = """async ([question, list, category]) => {
        const { subjectIn } = await import("/static/names.js");
        const get = async (path) => (await fetch(path)).json();
        return subjectIn(question, { lists: [list], category }, get);
    }"""
    expected = {
        ("Is it a cat?", "world", "animal"): "Cat",
        ("Is it a cat?", "deep", "anything"): None,
        ("is it beyonce", "world", "person"): "Beyoncé",
        ("Is it spiderman?", "world", "fictional_character"): "Spider-Man",
        ("Is the answer the eiffel tower?", "own", "thing"): "Eiffel Tower",
        ("Is it a tower?", "own", "thing"): None,
        ("Is he a king?", "own", "person"): None,
        ("Is it king?", "own", "anything"): None,
        ("Is it King?", "own", "anything"): "Stephen King",
        ("Is he great?", "world", "person"): None,
        ("is it alive", "world", "animal"): None,
        ("Is it bigger than a cat?", "world", "animal"): None,
        ("Did he know Einstein?", "own", "person"): None,
    }

    assert {case: page.evaluate(spot, list(case)) for case in expected} == expected


@pytest.mark.parametrize("typed", ["no idea", "???", "keine Ahnung"])
def test_a_guess_that_may_identify_nothing_is_asked_about_first(api, chat, page, typed):
    chat.respond = fake_chat.says("UNKNOWN")
    start(page, api)
    guess(page, typed)
    expect(page.get_by_role("button", name="Change my guess")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.get_by_label("Your guess")).to_be_focused()
    assert round_of(page, api).read()["next_turn"] == 1

    page.keyboard.press("Enter")
    page.get_by_label("A few words on what you mean").fill("Anything")
    page.get_by_role("button", name="Guess it anyway").click()

    expect(page.get_by_text("couldn’t tell what your guess meant")).to_be_visible()
    assert chat.requests[-1].data["guess"] == {"name": typed, "description": "Anything"}


def test_a_win_is_celebrated_and_leads_to_the_next_round(api, page):
    start(page, api)
    ask(page)
    expect(answers(page)).to_have_count(1)
    guess(page, "mario")

    expect(page.get_by_role("heading", name="You got it!")).to_be_focused()
    expect(page.locator("#ending")).to_contain_text(
        re.compile("It was Mario.*took you 1 turn", re.S)
    )
    assert_accessible(page)
    page.get_by_role("button", name="Play again").click()
    expect(page.get_by_role("button", name="Start a round")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#remaining")).to_have_text("50 turns left")
    expect(answers(page)).to_have_count(0)


def test_each_tab_keeps_its_own_round_and_a_closed_tabs_can_be_taken_up(api, page):
    start(page, api, "?subject=Albert Einstein")
    other = page.context.new_page()
    start(other, api, "?subject=Mario")

    for tab, category in [(page, "person"), (other, "video game character")]:
        tab.reload()
        expect(tab.locator("#category")).to_have_text(f"Category: {category}")
    other.close()
    give_up(page)
    page.goto(f"{api.url}/play")
    page.get_by_role("button", name="Carry on").click()
    expect(page.locator("#category")).to_have_text("Category: video game character")


@pytest.mark.parametrize("lost", ["the reply to the move", "the reading of the round"])
def test_trying_again_after_the_network_failed_brings_the_answer(api, page, refusals, lost):
    refusals.append("net::ERR_FAILED")
    page.clock.install()
    start(page, api)

    def fail(route):
        if route.request.method == "POST" and lost == "the reading of the round":
            return route.continue_()
        route.fetch()  # the referee gets it
        return route.abort()

    page.route(re.compile("/v1/sessions/"), fail)
    ask(page, "Is it tall?")
    wait_until(lambda: page.clock.run_for(2000) or page.get_by_role("alert").is_visible())
    page.unroute_all()
    page.get_by_role("button", name="Try again").click()

    expect(answers(page)).to_have_text(["Yes"])
    expect(page.locator("#unsent")).to_be_hidden()
    expect(page.get_by_label("Your question")).to_have_value("")
    assert round_of(page, api).read()["counted"] == 1


@pytest.mark.parametrize(("width", "height"), [(1280, 800), (320, 568)])
def test_both_boxes_stay_in_view_as_the_round_grows(api, page, width, height):
    page.set_viewport_size({"width": width, "height": height})
    start(page, api, "?subject=Garfield")
    session = round_of(page, api)
    for _ in range(12):
        session.ask()
    page.reload()
    expect(answers(page)).to_have_count(12)

    ask(page, "Is it Darth Vader?")  # its offer arrives late, and pushes the boxes down

    expect(page.locator("#offer")).to_be_visible()
    for part in (page.locator("#ask"), page.locator("#guess"), answers(page).last):
        expect(part).to_be_in_viewport(ratio=0.99)


def test_after_a_wrong_guess_the_next_name_is_a_guess_too(api, page):
    start(page, api)
    guess(page, "Pikachu")
    expect(answers(page)).to_have_text(["No"])
    expect(page.get_by_label("Your guess")).to_be_editable()

    page.keyboard.type("Mario\n")

    expect(verdict(page)).to_have_text("You got it!")


def test_an_unknown_is_explained_only_where_the_question_alone_decided_it(api, chat, page):
    reason = "This is not a yes-or-no question."
    chat.respond = fake_chat.says("UNKNOWN", reason=reason)
    start(page, api)
    ask(page, "What colour is it?")
    expect(page.get_by_role("status")).to_have_text(f"Turn 1: Unknown. {reason} 49 turns left.")
    ask(page, "Is he happy?")
    expect(answers(page)).to_have_count(2)

    page.reload()

    expect(page.locator("#turns small")).to_have_text([reason])
    assert round_of(page, api).read()["reasons"] == {"1": reason}


def test_giving_up_takes_a_confirmation(api, page):
    start(page, api)
    page.get_by_role("button", name="Guess", exact=True).focus()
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


def test_an_unknown_subject_costs_the_round_under_way_nothing(api, page):
    start(page, api)

    page.goto(f"{api.url}/play?subject=Einstein")

    expect(page.get_by_text("No subject here is called “Einstein”")).to_be_visible()
    expect(page.get_by_label("Your question")).to_be_focused()
    page.get_by_role("link", name="Albert Einstein").click()
    expect(page.get_by_text("asked for one on Albert Einstein")).to_be_visible()
    assert round_of(page, api).read()["status"] == "active"


def test_a_round_is_given_up_for_another_only_once_that_has_opened(api, page, refusals):
    refusals.append(429)
    start(page, api)
    old = round_of(page, api)
    page.goto(f"{api.url}/play?subject=Garfield")
    full = {"status": 429, "headers": {"Retry-After": "600"}, "json": {"detail": "Too many."}}
    page.route(re.compile("/v1/sessions$"), lambda route: route.fulfill(**full), times=1)

    page.get_by_role("button", name="Give it up").click()
    expect(page.get_by_role("alert")).to_have_text("Too many.")
    assert old.read()["status"] == "active"
    page.get_by_role("button", name="Try again").click()

    expect(page.locator("#category")).to_have_text("Category: fictional character")
    assert old.read()["outcome"] == "resigned"


def test_play_opens_on_the_famous_pool_and_offers_the_deep_one(api, page):
    def dealt():
        give_up(page)
        return round_of(page, api).audit()["subject"]["name"]

    page.goto(f"{api.url}/play")
    expect(page.get_by_role("radio", name="Famous")).to_be_checked()
    assert_accessible(page)
    start(page, api, query="")
    assert pool_named("world").named(dealt())

    page.goto(f"{api.url}/play")
    page.get_by_role("radio", name="Less obvious").check()
    start(page, api, query="")
    expect(page.locator("#category")).to_have_text("Category: anything")
    assert pool_named("deep").named(dealt())


@pytest.mark.parametrize(("pool", "category"), [("Famous", "food"), ("Less obvious", "idea")])
def test_a_pool_is_played_by_category_under_rules_that_are_explained_and_kept(
    api, chat, page, pool, category
):
    chat.respond = fake_chat.referee("RATHER_YES")
    page.goto(f"{api.url}/play")
    doubt = page.get_by_text("Probably true, though the referee has doubts")
    expect(page.get_by_text("no move for 60 minutes ends as lost")).to_be_visible()
    expect(doubt).to_be_hidden()
    page.get_by_role("radio", name=pool).check()
    page.get_by_role("combobox", name="Category").select_option(category)
    page.get_by_label("Rules").select_option(label="Yes, no or probably, in 40 turns")
    expect(doubt).to_be_visible()

    for _ in range(2):
        start(page, api, query="")
        expect(page.locator("#category")).to_have_text(f"Category: {category}")
        expect(page.locator("#remaining")).to_have_text("40 turns left")
        expect(doubt).to_be_visible()
        ask(page)
        expect(answers(page)).to_have_text(["Probably yes"])
        assert not re.search("[A-Z]{3}|_", page.locator("main").inner_text())
        give_up(page)
