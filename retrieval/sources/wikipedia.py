"""The subject's Wikipedia article, and other articles that bear on a question."""

from retrieval.cache import SourceRequest
from retrieval.documents import Document
from retrieval.errors import Nothing
from retrieval.sources.source import MAX_HITS, Searcher
from retrieval.sources.wikimedia import is_disambiguation, permalink, section_in
from retrieval.sources.words import is_named
from subjects.subject import Subject


class Wikipedia(Searcher):
    name = "wikipedia"

    def own_page(self, subject: Subject) -> SourceRequest:
        if title := self._wikimedia.title_in(subject.reference_url):
            section = "" if is_named(subject, title) else section_in(subject.reference_url)
            return self._article(title, section)
        key = f"{self._config.wikipedia_url} subject {subject.key}"
        return SourceRequest(self.name, key, self.name, lambda: self._find_and_read(subject))

    def page(self, subject: Subject, hit: str) -> SourceRequest:
        return self._article(hit)

    def _article(self, title: str, section: str = "") -> SourceRequest:
        key = f"{self._config.wikipedia_url} article {title}#{section}"
        return SourceRequest(self.name, key, self.name, lambda: self._read(title, section))

    async def _results(self, subject: Subject, query: str, page: int) -> tuple[list[str], bool]:
        own = self._wikimedia.title_in(subject.reference_url)
        titles, more = await self._wikimedia.search(query, MAX_HITS + 2, page)
        # An article under the subject's name is its own, which was read, or a namesake's.
        return [title for title in titles if title != own and not is_named(subject, title)], more

    async def _find_and_read(self, subject: Subject) -> tuple[Document, ...]:
        if title := await self._wikimedia.find_article(subject):
            return await self._read(title)
        raise Nothing("has no article that fits the description; give a reference URL")

    async def _read(self, title: str, section: str = "") -> tuple[Document, ...]:
        self._extractor.start()
        # As HTML: the API's plain text runs superscripts into numbers.
        for page in await self._wikimedia.pages([title]):
            if is_disambiguation(page):
                raise Nothing("has a disambiguation page there; check the reference URL")
            extract = page["extract"]
            if extract.lstrip().startswith("<"):
                extract = f'<div id="mw-content-text">{extract}</div>'
            body = extract.encode("utf-8-sig", "replace")
            section = section or page["section"]
            if text := (await self._extractor.extract(body, "", section)).text:
                url = permalink(self._config.wikipedia_url, page)
                url = url or self._wikimedia.article_url(page)
                return (Document(url, "wikipedia", page["title"], text, self._http.clock()),)
        raise Nothing(f"has no such {'section' if section else 'article'}; check the reference URL")
