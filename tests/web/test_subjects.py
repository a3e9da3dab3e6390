"""The page that lists and searches the subjects."""

import json

import pytest

from app.web.practice import SUBJECTS_A_PAGE
from tests.referee import ok
from tests.web.pages import entry, visit


@pytest.mark.parametrize(("pool", "category"), [("world", "food"), ("deep", "idea")])
def test_a_pool_is_narrowed_and_paged(api, pool, category):
    preview = visit(api, "/subjects", category=category)
    first = visit(api, "/subjects" + preview.find(f"//*[@id='{pool}']//a[@class]/@href")[0])
    second = visit(api, "/subjects" + first.find("//a[@rel='next']/@href")[0])
    listed = ok(api.get("/v1/subjects", pool=pool, category=category, limit=2 * SUBJECTS_A_PAGE))

    assert first.texts("//h3") + second.texts("//h3") == [each["name"] for each in listed["items"]]
    assert f"{listed['total']} subjects found" in first.text
    visit(api, first.find("//h3/a/@href")[0])


def test_a_large_catalog_of_the_referees_own_is_paged(serve, tmp_path):
    names = [f"Widget {number:03}" for number in range(SUBJECTS_A_PAGE + 2)]
    (tmp_path / "catalog.json").write_text(json.dumps([entry(name) for name in names]))
    api = serve(subjects=tmp_path / "catalog.json")

    first = visit(api, "/subjects", q="widget", pool="own")
    second = visit(api, "/subjects" + first.find("//a[@rel='next']/@href")[0])

    assert first.texts("//h3") + second.texts("//h3") == names


def test_a_search_covers_every_list_and_says_when_it_matched_an_alias(api):
    for typed, name in [("beyonce", "Beyoncé"), ("spiderman", "Spider-Man")]:
        found = visit(api, "/subjects", q=typed)
        assert found.texts("//h3") == [name]
        assert "Also called" not in found.text

    assert visit(api, "/subjects", q="EINST").texts("//*[@id='own']//h3") == ["Albert Einstein"]
    by_alias = visit(api, "/subjects", q="spidey")
    assert by_alias.texts("//h3 | //*[mark]") == ["Spider-Man", "Also called Spidey"]
    assert "No subject matches" in visit(api, "/subjects", q="zzzz").text


def test_the_lists_are_named_in_a_visitors_words(api):
    page = visit(api, "/subjects")

    assert page.find("//h2/text()") == ["Famous ", "Less obvious ", "Short list "]
    assert not {"train", "test"} & set(page.texts("//*[@class='tag']"))
    assert "_" not in page.text
