"""The subject's Wikidata entity, as sentences."""

from retrieval.cache import SourceRequest
from retrieval.documents import Document
from retrieval.errors import Nothing
from retrieval.extraction.lines import tidy
from retrieval.sources import claims
from retrieval.sources.source import Source
from retrieval.sources.wikimedia import Json, aliases, label, permalink, section_in
from retrieval.sources.words import is_named
from subjects.subject import Subject


class Wikidata(Source):
    name = "wikidata"

    def own_page(self, subject: Subject) -> SourceRequest:
        key = f"{self._config.wikidata_url} subject {subject.key}"
        return SourceRequest(self.name, key, self.name, lambda: self._read(subject))

    async def _read(self, subject: Subject) -> tuple[Document, ...]:
        entity = await self._find(subject)
        labels, now = await self._wikimedia.labels(claims.mentioned_ids(entity)), self._http.clock()
        if not (lines := claims.sentences(subject.name, entity, labels, now.date())):
            raise Nothing("has no entity that fits; give a Wikipedia article as the reference URL")
        url = permalink(self._config.wikidata_url, entity)
        url = url or f"https://www.wikidata.org/wiki/{entity['id']}"
        title, text = tidy(label(entity)) or subject.name, "\n".join(map(tidy, lines))
        return (Document(url, "wikidata", title, text, now),)

    async def _find(self, subject: Subject) -> Json:
        title = self._wikimedia.title_in(subject.reference_url)
        if title and section_in(subject.reference_url) and not is_named(subject, title):
            title = None  # the article is on something wider, whose claims are not the subject's
        elif title is None and "wikipedia" in self._config.sources:
            # An article's lead tells namesakes apart better than an entity's few words do.
            title = await self._wikimedia.find_article(subject)
        if title is None:
            return await self._wikimedia.find_entity(subject)
        entity = await self._wikimedia.entity(sites="enwiki", titles=title, normalize=1)
        linked = (entity.get("sitelinks") or {}).get("enwiki", {}).get("title", title)
        if linked == title:
            return entity
        # The title redirects: to another name for the subject, or into a list or a series.
        names = (linked, label(entity), *aliases(entity))
        if any(is_named(subject, name) for name in names) and await self._is_whole_article(title):
            return entity
        return await self._wikimedia.find_entity(subject)

    async def _is_whole_article(self, title: str) -> bool:
        """Only Wikipedia knows, since a series often bears its hero's name."""
        if "wikipedia" not in self._config.sources:
            return False
        pages = await self._wikimedia.pages([title], exintro=1)
        return any(not page["section"] for page in pages)
