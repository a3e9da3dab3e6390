"""The subject's Wikidata entity, as sentences."""

from collections.abc import Callable
from datetime import datetime

from retrieval.cache import SourceRequest
from retrieval.documents import Document
from retrieval.errors import Nothing
from retrieval.extraction.lines import tidy
from retrieval.sources import claims, words
from retrieval.sources.source import Source
from retrieval.sources.wikimedia import Json, Wikimedia, aliases, label
from retrieval.sources.wikipedia import MAX_NAMESAKES, find_article
from subjects.subject import Subject


class Wikidata(Source):
    name = "wikidata"

    def __init__(self, api: Wikimedia, clock: Callable[[], datetime], ask_wikipedia: bool) -> None:
        self._api = api
        self._clock = clock
        self._ask_wikipedia = ask_wikipedia

    def own_page(self, subject: Subject) -> SourceRequest:
        key = f"{self._api.wikidata_url} subject {subject.key}"
        return SourceRequest(self.name, key, self.name, lambda: self._read(subject))

    async def _read(self, subject: Subject) -> tuple[Document, ...]:
        entity = await self._find(subject)
        if entity is not None:
            labels = await self._api.labels(claims.mentioned_ids(entity))
            if lines := claims.sentences(subject.name, entity, labels, self._clock().date()):
                url = self._api.permalink(self._api.wikidata_url, entity)
                url = url or f"https://www.wikidata.org/wiki/{entity['id']}"
                title, text = tidy(label(entity)) or subject.name, "\n".join(map(tidy, lines))
                return (Document(url, "wikidata", title, text, self._clock()),)
        raise Nothing("has no entity that fits; give a Wikipedia article as the reference URL")

    async def _find(self, subject: Subject) -> Json | None:
        title = self._api.title_in(subject.reference_url)
        if title is None and self._ask_wikipedia:
            # An article's lead tells namesakes apart better than an entity's few words do.
            article = await find_article(self._api, subject)
            title = article["title"] if article else None
        if title is not None:
            entity = await self._api.entity(sites="enwiki", titles=title, normalize=1)
            return entity if entity and _is_about(entity, title, subject) else None
        candidates = [
            (hit["id"], hit.get("description", ""))
            for hit in await self._api.search_entities(subject.name, MAX_NAMESAKES)
            if words.is_named(subject, hit.get("match", {}).get("text") or hit.get("label", ""))
        ]
        match = words.best_match(subject, candidates)
        return await self._api.entity(ids=match) if match else None


def _is_about(entity: Json, title: str, subject: Subject) -> bool:
    """A title may redirect to the article on a list or a series, whose claims are not ours."""
    linked = (entity.get("sitelinks") or {}).get("enwiki", {}).get("title", title)
    names = (linked, label(entity), *aliases(entity))
    return linked == title or any(words.is_named(subject, name) for name in names)
