"""What holds of the embedded oracle whatever its weights."""

import copy
import zlib
from dataclasses import replace

import numpy as np
import pytest

from app.game.wire import canonical, sha256
from app.oracle.embedded import shelf
from app.oracle.embedded.backend import EmbeddedBackend
from app.oracle.embedded.judging import judge_guess
from app.oracle.embedded.network import Outputs
from app.oracle.pipeline import PRACTICE, Terms
from retrieval.memory import Memory
from subjects.pools import WORLD, pool_named
from subjects.subject import Subject
from tests.embedded import Pages, ask, embedded_models
from tests.oracle.embedded.openings import ARTICLES, OPENINGS, SUBJECTS, about

pytestmark = pytest.mark.anyio

# When rulings change, raise METHOD so that the id does too, and add a line. Never edit one.
RULINGS_BY_ID = {"ed3e31783d72": "e63ac390c4d4"}

FACTS = ("A kettle is made of steel.", "A kettle has a spout.", "A kettle is kept in a kitchen.")
KETTLE = Subject("Kettle", "thing", "A kettle boils water.", dossier=FACTS)
SURE, DOUBTFUL = 5.0, 0.7  # in log odds


class Network:
    """Stands in for the model, and notes what it is shown."""

    def __init__(self, respond):
        self.respond, self.contexts, self.asked = respond, [], []

    def keep(self, context, places):
        self.contexts.append(context)
        return context

    def ask(self, context, tokens):
        self.asked.append(tokens)
        return self.respond(context, tokens)


def saying(odds, alone=(), jointly=()):
    """YES at these log odds, borne out by the sentences at these places."""

    def respond(context, tokens):
        places = range(len(context.spans))
        support = [[at in alone, at in alone, at in jointly] for at in places]
        return Outputs(np.array([odds, 0, -9] * 2), np.array(support, float))

    return respond


def by_every_token(context, tokens):
    chance = np.random.RandomState(zlib.crc32(repr((context, tokens)).encode()))
    return Outputs(chance.normal(0, 2, 6), chance.random((len(context.spans), 3)) ** 9)


def with_network(respond):
    own = copy.copy(embedded_models().reader)
    own._network, own._shelf = Network(respond), shelf.Shelf()
    return replace(embedded_models(), reader=own), own._network


async def ruled(respond, question="Is it metal?", subject=KETTLE, **options):
    return await ask(subject, question, models=with_network(respond)[0], **options)


def cited(ruling):
    return tuple(passage.text for passage in ruling.excerpts)


async def test_one_passage_is_cited_if_it_is_enough_and_the_rest_are_listed():
    ruling = await ruled(saying(SURE, alone=[1, 2], jointly=[2, 3]))
    assert (ruling.answer, ruling.basis, cited(ruling)) == ("YES", "evidence", FACTS[:1])
    assert [each.text for each in ruling.uncited] == [KETTLE.description, *FACTS[1:]]
    assert [(o.role, o.answer, o.cost_usd) for o in ruling.opinions] == [("oracle", "YES", 0.0)]


@pytest.mark.parametrize(
    ("jointly", "expected"),
    [([1], ()), ([1, 2], FACTS[:2]), ([1, 2, 3], FACTS), ([0, 1, 2, 3], ())],
)
async def test_two_or_three_are_cited_where_it_takes_them_all(jointly, expected):
    assert cited(await ruled(saying(SURE, jointly=jointly))) == expected


@pytest.mark.parametrize(
    ("odds", "edition", "answer", "basis"),
    [
        (SURE, "1.1", "YES", "knowledge"),
        (-SURE, "1.1", "NO", "absence"),
        (DOUBTFUL, "1.1", "RATHER_YES", "knowledge"),
        (DOUBTFUL, "1.0", "YES", "knowledge"),
        (0.01, "1.1", "UNKNOWN", "none"),
    ],
)
async def test_the_answer_and_its_basis_follow_the_chance(odds, edition, answer, basis):
    ruling = await ruled(saying(odds), edition=edition)
    assert (ruling.answer, ruling.basis) == (answer, basis)


async def test_pages_are_neither_read_nor_searched_where_the_dossier_decides():
    (models, network), pages = with_network(saying(SURE, alone=[1])), Pages("A kettle is loud.")
    await ask(KETTLE, "Is it metal?", pages, models=models)
    assert (len(network.contexts), pages.searches) == (1, [])


@pytest.mark.parametrize("source", ["article", "hits"])
@pytest.mark.parametrize(("cites", "answer"), [([1], "YES"), ([0], "NO"), ([], "NO")])
async def test_a_page_overrules_a_silent_dossier_only_by_a_passage_of_its_own(
    source, cites, answer
):
    def respond(context, tokens):
        on_dossier = len(context.spans) > 2
        return (saying(-SURE) if on_dossier else saying(SURE, cites))(context, tokens)

    text = "A kettle is loud."
    pages = Pages(text) if source == "article" else Pages(hits=[text])
    assert (await ruled(respond, "Is it loud?", pages=pages)).answer == answer


async def test_a_found_page_about_someone_else_is_not_read():
    models, network = with_network(saying(-SURE))
    hits = ["Jeannie Longo won many races. She was a cyclist. Pierre Curie was a cyclist."]
    await ask(SUBJECTS["Marie Curie"], "Was she a cyclist?", Pages(hits=hits), models=models)
    assert len(network.contexts) == 1


async def test_the_end_of_a_dossier_too_long_to_keep_is_still_read():
    facts = (*(f"A kettle has dent number {n} on its side." for n in range(80)), "A kettle sings.")
    models, network = with_network(saying(-SURE))
    await ask(replace(KETTLE, dossier=facts), "Does it sing?", models=models)
    [sings] = models.reader.vocabulary.words("sings")
    assert [sings in each.tokens for each in network.contexts] == [False, True]


async def test_a_dossier_is_read_once_for_each_memory():
    models, network = with_network(saying(SURE))
    first, second = (Terms(Memory(scope, hidden=True)) for scope in "ab")
    readings = []
    for terms in (PRACTICE, PRACTICE, first, second, first):
        await ask(KETTLE, "Is it metal?", terms=terms, models=models)
        readings.append(len(network.contexts))
    assert readings == [1, 1, 2, 3, 3]


@pytest.mark.parametrize(("subjects", "read_again"), [(5, False), (8, True)])
async def test_rounds_that_take_turns_keep_their_dossiers_up_to_a_limit(
    monkeypatch, subjects, read_again
):
    monkeypatch.setattr(shelf, "IN_MEMORY", 2)
    monkeypatch.setattr(shelf, "ON_DISK", 5)
    models, network = with_network(saying(SURE))
    for number in [*range(subjects)] * 3:
        await ask(replace(KETTLE, name=f"Kettle {number}"), "Is it metal?", models=models)
    assert (len(network.contexts) > subjects) == read_again


async def test_with_no_room_on_disk_a_dossier_is_read_again(monkeypatch, tmp_path):
    monkeypatch.setattr(shelf, "IN_MEMORY", 1)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "absent"))
    models, network = with_network(saying(SURE))
    for name in "ABA":
        await ask(replace(KETTLE, name=name), "Is it metal?", models=models)
    assert len(network.contexts) == 3


async def test_all_of_the_longest_question_and_guess_is_read():
    models, network = with_network(saying(SURE))
    text = "Is it a cat, " + "one dog, " * 108 + "or a zebra"
    await ask(KETTLE, f"{text}?", models=models)
    judge_guess(models, KETTLE, "Pot " * 50, text, PRACTICE)
    [zebra] = models.reader.vocabulary.words("zebra")
    assert len(text) > 990 and [zebra in tokens for tokens in network.asked] == [True, True]


@pytest.mark.parametrize("filler", ["𠜎", "(", "1 ft ", "\ufdfa", "\x00", "\ue000"])
async def test_the_longest_question_of_anything_gets_a_well_formed_ruling(filler):
    ruling = await about("Violin", ("Is it so " + filler * 1000)[:1000])
    assert ruling.answer in ("YES", "NO", "UNKNOWN")
    assert (ruling.basis == "evidence") == (1 <= len(ruling.excerpts) <= 3)


async def test_a_kept_dossier_gives_the_same_ruling_as_a_fresh_one(monkeypatch):
    monkeypatch.setattr(shelf, "IN_MEMORY", 1)
    models = replace(embedded_models(), reader=copy.copy(embedded_models().reader))
    models.reader._shelf = shelf.Shelf()
    questions = ["Is it metal?", "Is it " + "big, " * 30 + "or kept in a kitchen?", "Is it metal?"]
    kept, fresh = [], []
    for number, question in enumerate(questions):  # each fresh reading sends the kept one to disk
        kept.append(await ask(KETTLE, question, models=models))
        fresh.append(await ask(KETTLE, question, terms=Terms(Memory(str(number))), models=models))
    assert [(r.answer, r.rationale) for r in kept] == [(r.answer, r.rationale) for r in fresh]


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Does the name start with M?", "YES"),
        ("Does her last name start with C?", "UNKNOWN"),
        ("Does her name have four syllables?", "UNKNOWN"),
    ],
)
async def test_letters_are_never_the_models_to_judge(question, answer):
    assert (await ruled(saying(-SURE), question, SUBJECTS["Marie Curie"])).answer == answer


async def test_letters_are_computed_only_in_a_question_that_would_be_refused_as_spelling(
    monkeypatch,
):
    monkeypatch.setattr("app.oracle.pipeline.is_spelling_question", lambda *question: False)
    assert (await ruled(saying(-SURE), "Does it contain 'ket'?")).answer == "NO"


async def test_rulings_do_not_change_unless_the_id_does():
    """The stand-in's outputs turn on every token, and are the same on any processor."""
    models, world, rulings = with_network(by_every_token)[0], pool_named(WORLD).members(), []
    questions = ["Is it over 20 feet long?", "Was it there 200 years ago?", "Does it start with A?"]
    for entry, subject in zip(OPENINGS[:8], world[::150], strict=False):
        own, pages = SUBJECTS[entry["name"]], Pages(ARTICLES[entry["name"]])
        for question in (*entry["yes"][:3], *questions):
            rulings.append(await ask(own, question, pages, "1.1", models=models))
            rulings.append(await ask(subject, question, pages, "1.1", models=models))
        for name in (subject.name, subject.name[:-1], f"{own.name} or {subject.name}", "?"):
            for description in (name, own.description):
                rulings.append(judge_guess(models, own, name, description, PRACTICE))
                rulings.append(
                    judge_guess(
                        models, replace(subject, description="A."), name, description, PRACTICE
                    )
                )
    told = [[r.answer, r.basis, r.rationale, cited(r)] for r in rulings]
    oracle_id, fingerprint = (
        sha256(canonical(x))[:12] for x in (EmbeddedBackend(models).prompts, told)
    )
    assert RULINGS_BY_ID.get(oracle_id) == fingerprint, (oracle_id, fingerprint)
