"""Drafts a catalog entry from a Wikipedia title, for the operator to check."""

import re
from collections.abc import AsyncGenerator, Iterable
from contextlib import aclosing
from dataclasses import dataclass
from datetime import UTC, datetime
from textwrap import shorten

import httpx

from retrieval.cache import capped
from retrieval.config import RetrievalConfig
from retrieval.documents import Document
from retrieval.errors import Nothing, RetrievalError, Unreachable
from retrieval.extraction.lines import tidy
from retrieval.fetching.http import Http
from retrieval.fetching.names import Resolver, system_resolver
from retrieval.passages import split
from retrieval.sources import claims, wikimedia
from retrieval.sources.wikimedia import Json, Wikimedia
from retrieval.sources.words import query, without_qualifier
from subjects.subject import Subject
from subjects.text import name_key

MAX_ALIASES = 8
MAX_CHOICES = 5
REQUESTS_PER_DRAFT = 3
MAX_DESCRIPTION_CHARS = 300

_HUMAN = "Q5"
# Tried in order against what the entity is an instance of.
_CATEGORIES = {
    "video_game_character": r"video game (?:character|protagonist|antagonist)|pok[eé]mon species",
    "mythological_figure": (
        r"\b(?:deity|god|goddess|demigod|titan|nymph|olympian)s?\b(?! \w)"
        r"|\b(?:myth\w*|legendary|folklore) (?:\w+ )?(?:character|figure|creature|being|human)"
    ),
    "fictional_character": (
        r"\b(?:character|superhero|supervillain)\b(?! (?:encoding|set|class))"
        r"|\bfictional (?:human|person|detective|cat|dog|animal)|\banthropomorphic\b"
    ),
}
_OTHER_MEDIA = re.compile(r"comic|cartoon|anim|manga|novel|book|film|television|disney|superhero")


@dataclass(frozen=True)
class DraftError:
    title: str
    cause: str
    is_outage: bool  # the next title would fare no better


async def draft_subjects(
    titles: Iterable[str],
    config: RetrievalConfig,
    *,
    resolver: Resolver = system_resolver,
    transport: httpx.AsyncBaseTransport | None = None,
) -> AsyncGenerator[Subject | DraftError, None]:
    """One result a title, which may also be an article's URL. The dossiers are left empty."""
    async with aclosing(Http(config, lambda: datetime.now(UTC), resolver, transport)) as http:
        api = Wikimedia(http)
        for title in titles:
            await http.wikimedia.wait_for(REQUESTS_PER_DRAFT)
            site = "Wikipedia"
            try:
                page = await capped(_article(api, title.strip()))
                site = "Wikidata"
                yield _subject(api, page, *await capped(_entity(api, page)))
            except RetrievalError as error:
                yield DraftError(title, f"{site} {error}", isinstance(error, Unreachable))


def _subject(api: Wikimedia, page: Json, entity: Json, classes: list[str]) -> Subject:
    name = without_qualifier(page["title"])
    others = map(tidy, [wikimedia.label(entity), *wikimedia.aliases(entity)])
    aliases = {name_key(alias): alias for alias in others if any(map(str.isalpha, alias))}
    aliases.pop(name_key(name), None)
    return Subject(
        name=name,
        category=_category(entity, classes),
        description=_description(page, entity),
        aliases=tuple(aliases.values())[:MAX_ALIASES],
        reference_url=api.article_url(page),
    )


async def _article(api: Wikimedia, title_or_url: str) -> Json:
    title = api.title_in(title_or_url) or title_or_url
    if not wikimedia.is_title(title):
        raise Nothing(f"can't have an article titled {title[:80]!r}")
    pages = await api.pages([title], exintro=1, explaintext=1)
    if not pages:
        raise Nothing(f"has no article titled {title!r}{await _choices(api, title)}")
    page = pages[0]
    if wikimedia.is_disambiguation(page):
        raise Nothing(f"has several articles for {title!r}{await _choices(api, title)}")
    if section := wikimedia.section_in(title_or_url) or page["section"]:
        raise Nothing(f"has only a section of {page['title']!r} on {section!r}; write the entry")
    return page


async def _choices(api: Wikimedia, title: str) -> str:
    found, _ = await api.search(query(title), 2 * MAX_CHOICES)
    choices = [each for each in found if each != title and not each.endswith("(disambiguation)")]
    return f"; try {', '.join(map(repr, choices[:MAX_CHOICES]))}" if choices else ""


async def _entity(api: Wikimedia, page: Json) -> tuple[Json, list[str]]:
    """The page's entity, which may be empty, and the labels of its classes."""
    if item := page.get("pageprops", {}).get("wikibase_item"):
        entity = await api.entity(ids=item)
    else:
        entity = await api.entity(sites="enwiki", titles=page["title"])
    return entity, list((await api.labels(claims.item_ids(entity, "P31"))).values())


def _category(entity: Json, classes: list[str]) -> str:
    if _HUMAN in claims.item_ids(entity, "P31"):
        return "person"
    text = "; ".join(classes)
    # A cartoon hero is often a video game character too: the description says which comes first.
    fits = [name for name, pattern in _CATEGORIES.items() if re.search(pattern, text, re.I)]
    summary = wikimedia.description(entity).lower()
    born_elsewhere = "mythological_figure" in fits or _OTHER_MEDIA.search(summary)
    if fits[1:] and fits[0] == "video_game_character" and born_elsewhere and "game" not in summary:
        del fits[0]
    return fits[0] if fits else "thing"


def _description(page: Json, entity: Json) -> str:
    """The article's first sentence, or if that is too long, Wikidata's summary."""
    paragraph = page.get("extract", "").strip().partition("\n")[0]
    passages = split(Document("", "wikipedia", "", tidy(paragraph)))
    sentence = passages[0].text if passages else ""
    summary = tidy(wikimedia.description(entity))
    if summary and not 0 < len(sentence) <= MAX_DESCRIPTION_CHARS:
        sentence = f"{summary[0].upper()}{summary[1:]}."
    return shorten(sentence or page["title"], MAX_DESCRIPTION_CHARS, placeholder="…")
