"""The sources that a configuration names, set up not to fetch what another one brings."""

from retrieval.config import RetrievalConfig
from retrieval.extraction.worker import Extractor
from retrieval.fetching.http import Http
from retrieval.sources.engines import ENGINES
from retrieval.sources.reference import Reader, Reference
from retrieval.sources.source import Source
from retrieval.sources.web import WebSearch
from retrieval.sources.wikidata import Wikidata
from retrieval.sources.wikimedia import Wikimedia
from retrieval.sources.wikipedia import Wikipedia
from subjects.subject import Subject


def configured_sources(config: RetrievalConfig, http: Http, extractor: Extractor) -> list[Source]:
    wikimedia, reader = Wikimedia(http, config), Reader(http, extractor)
    has_wikipedia = "wikipedia" in config.sources

    def article_at(url: str | None) -> str | None:
        return wikimedia.title_in(url) if has_wikipedia else None

    def is_own(subject: Subject, url: str) -> bool:
        if title := article_at(subject.reference_url):
            return title == article_at(url)
        return "reference" in config.sources and url == subject.reference_url

    sources = [
        Reference(reader, is_covered=lambda url: article_at(url) is not None),
        Wikipedia(wikimedia, extractor, http.clock),
        Wikidata(wikimedia, http.clock, ask_wikipedia=has_wikipedia),
        *(WebSearch(name, make(http, config), reader, is_own) for name, make in ENGINES.items()),
    ]
    return [source for source in sources if source.name in config.sources]
