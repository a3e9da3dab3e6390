import httpx
import pytest

from retrieval.config import RetrievalConfig
from retrieval.drafting import draft_subjects
from subjects.subject import Subject
from tests.retrieval.fakes import claim

pytestmark = pytest.mark.anyio


async def draft(internet, title):
    seams = {"resolver": internet.resolve, "transport": internet}
    [result] = [each async for each in draft_subjects([title], RetrievalConfig(), **seams)]
    return result


@pytest.mark.parametrize("title", ["Puck", "https://en.wikipedia.org/wiki/Puck_(folklore)"])
async def test_an_entry_is_drafted_from_the_article_and_its_entity(internet, wiki, title):
    lead = "Puck (/pʌk/) is a sprite of St. John's Eve. He plays tricks.\nMore follows."
    wiki.article("Puck (folklore)", lead, wikibase_item="Q1")
    wiki.redirects["Puck"] = {"to": "Puck (folklore)"}
    wiki.entity("Q1", "Puck", aliases=["Robin Goodfellow", "puck", "🧚"], P31=[claim("Q2")])
    wiki.entity("Q2", "folklore character")
    assert await draft(internet, title) == Subject(
        name="Puck",
        category="mythological_figure",
        description="Puck is a sprite of St. John's Eve.",
        aliases=("Robin Goodfellow",),
        reference_url="https://en.wikipedia.org/wiki/Puck_(folklore)",
    )


@pytest.mark.parametrize(
    ("classes", "description", "category"),
    [
        (["human"], "", "person"),
        (["fictional human", "video game character"], "Nintendo mascot", "video_game_character"),
        (["comics character", "video game character"], "comic strip cat", "fictional_character"),
        (["literary character"], "", "fictional_character"),
        (["Greek deity", "literary character"], "", "mythological_figure"),
        (["mythological Greek character"], "", "mythological_figure"),
        (["character encoding"], "", "thing"),
        ([], "", "thing"),
    ],
)
async def test_the_category_is_guessed(internet, wiki, classes, description, category):
    ids = {"Q5" if name == "human" else f"Q1{n}": name for n, name in enumerate(classes)}
    for item, name in ids.items():
        wiki.entity(item, name)
    wiki.article("X", "X is something.")
    wiki.entity("Q1", "X", "X", description, P31=list(map(claim, ids)))
    assert (await draft(internet, "X")).category == category


@pytest.mark.parametrize(
    ("title", "message"),
    [
        ("Mercury", "several articles for 'Mercury'; try 'Mercury (planet)', 'Mercury (god)'"),
        ("Mercurry", "no article titled 'Mercurry'; try 'Mercury'"),
        ("Venus|Mars\n", "can't have an article titled"),
        ("", "can't have an article titled"),
    ],
)
async def test_a_bad_title_gets_one_line_with_choices(internet, wiki, title, message):
    wiki.article("Mercury", "Mercury may refer to:", disambiguation="")
    wiki.hits = ["Mercury", "Mercury (planet)", "Mercury (god)"]
    error = await draft(internet, title)
    assert message in error.cause
    assert "\n" not in error.cause
    assert not error.is_outage


async def test_the_site_that_is_down_is_named(internet, wiki):
    wiki.article("Otter", "Otters swim.")
    internet.routes["www.wikidata.org/w/api.php"] = httpx.Response(502)
    error = await draft(internet, "Otter")
    assert error.is_outage
    assert error.cause.startswith("Wikidata answered HTTP 502")
