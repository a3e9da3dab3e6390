"""The subject's Wikipedia article, and other articles that bear on a question."""

from collections.abc import Callable, Sequence
from datetime import datetime

from retrieval.cache import SourceRequest
from retrieval.documents import Document
from retrieval.errors import Nothing
from retrieval.extraction.worker import Extractor
from retrieval.sources import words
from retrieval.sources.source import MAX_HITS, MAX_RESULT_PAGES, Source
from retrieval.sources.wikimedia import MAX_INTROS, Json, Wikimedia, is_disambiguation, is_title
from subjects.subject import Subject

MAX_NAMESAKES = 15


class Wikipedia(Source):
    name = "wikipedia"

    def __init__(self, api: Wikimedia, extractor: Extractor, clock: Callable[[], datetime]) -> None:
        self._api = api
        self._extractor = extractor
        self._clock = clock

    def own_page(self, subject: Subject) -> SourceRequest:
        if title := self._api.title_in(subject.reference_url):
            return self._article(title)
        key = f"{self._api.wikipedia_url} subject {subject.key}"
        return SourceRequest(self.name, key, self.name, lambda: self._find_and_read(subject))

    def hits(self, subject: Subject, keywords: Sequence[str]) -> SourceRequest:
        query = words.query(subject.name, keywords)
        key = f"{self.name} search {subject.key} {query}"
        return SourceRequest(
            self.name, key, self.name, lambda: self._search(subject, query), is_search=True
        )

    def page(self, subject: Subject, hit: Document) -> SourceRequest:
        return self._article(hit.title)

    def _article(self, title: str) -> SourceRequest:
        key = f"{self._api.wikipedia_url} article {title}"
        return SourceRequest(self.name, key, self.name, lambda: self._read(title))

    async def _find_and_read(self, subject: Subject) -> tuple[Document, ...]:
        if page := await find_article(self._api, subject):
            return await self._read(page["title"])
        raise Nothing("has no article that fits the description; give a reference URL")

    async def _read(self, title: str) -> tuple[Document, ...]:
        self._extractor.start()
        # As HTML: the API's plain text runs superscripts into numbers.
        for page in await self._api.pages([title]):
            if is_disambiguation(page):
                raise Nothing("has a disambiguation page there; check the reference URL")
            extract = page["extract"]
            if extract.lstrip().startswith("<"):
                extract = f'<div id="mw-content-text">{extract}</div>'
            body = extract.encode("utf-8-sig", "replace")
            if text := (await self._extractor.extract(body, "")).text:
                permalink = self._api.permalink(self._api.wikipedia_url, page)
                url = permalink or self._api.article_url(page)
                return (Document(url, "wikipedia", page["title"], text, self._clock()),)
        raise Nothing("has no such article; check the reference URL")

    async def _search(self, subject: Subject, query: str) -> tuple[Document, ...]:
        own = self._api.title_in(subject.reference_url)
        titles: list[str] = []
        more: Json = {}
        for _ in range(MAX_RESULT_PAGES):
            found, more = await self._api.search(query, MAX_HITS + 2, **more)
            # An article under the subject's name is its own, which was read, or a namesake's.
            titles += [t for t in found if t != own and not words.is_named(subject, t)]
            if len(titles) >= MAX_HITS or not more:
                break
        unique = list(dict.fromkeys(titles))[:MAX_HITS]
        return tuple(Document("", "wikipedia", title, "") for title in unique)


async def find_article(api: Wikimedia, subject: Subject) -> Json | None:
    """The article that bears one of the subject's names and agrees with its description."""
    query = words.query(subject.name)
    found, _ = await api.search(query, MAX_NAMESAKES) if query else ([], {})
    namesakes = [title for title in found if words.is_named(subject, title)]
    names = dict.fromkeys(filter(is_title, [subject.name, *namesakes, *subject.aliases]))
    if not names:
        return None
    pages = await api.pages(list(names)[:MAX_INTROS], exintro=1, explaintext=1, exlimit="max")
    articles = {p["title"]: p for p in pages if not is_disambiguation(p) and not p["via_section"]}
    intros = [(title, page.get("extract", "")) for title, page in articles.items()]
    return articles.get(words.best_match(subject, intros))
