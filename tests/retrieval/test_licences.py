import pytest

from retrieval.licences import licence_of

REVISION = "https://en.wikipedia.org/w/index.php?oldid=77"
FRENCH = "https://fr.wikipedia.org/wiki/Loutre"
ENTITY = "https://www.wikidata.org/wiki/Q1"


@pytest.mark.parametrize(
    ("url", "kind", "name", "article"),
    [
        (REVISION, "wikipedia", "CC BY-SA 4.0", "https://en.wikipedia.org/wiki/Who%3F_(film)"),
        (FRENCH, "web", "CC BY-SA 4.0", FRENCH),
        (FRENCH, "reported", "CC BY-SA 4.0", FRENCH),
        (ENTITY, "wikidata", "CC0 1.0", ENTITY),
    ],
)
def test_wikimedias_text_names_its_licence_and_links_the_article(url, kind, name, article):
    licence = licence_of(url, kind, "Who? (film)")
    assert (licence.name, licence.article) == (name, article)


@pytest.mark.parametrize(
    "url", ["q20:dossier", "https://notwikipedia.org/wiki/A", "https://wikipedia.org.example/"]
)
def test_no_licence_is_claimed_for_other_text(url):
    assert licence_of(url, "reference", "A") is None
