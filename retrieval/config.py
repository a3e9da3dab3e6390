"""Which sources are used, and how they are reached."""

from dataclasses import dataclass, field
from datetime import timedelta
from typing import Literal

SourceName = Literal["dossier", "reference", "wikipedia", "wikidata", "searxng", "brave", "tavily"]

DEFAULT_SOURCES: tuple[SourceName, ...] = ("dossier", "reference", "wikipedia", "wikidata")


@dataclass(frozen=True)
class RetrievalConfig:
    sources: tuple[SourceName, ...] = DEFAULT_SOURCES
    fetch_allow: tuple[str, ...] = ()
    contact: str | None = None
    snapshot_max_age: timedelta = timedelta(days=30)
    deadline_seconds: float = 4.0
    wikipedia_url: str = "https://en.wikipedia.org/w/api.php"
    wikidata_url: str = "https://www.wikidata.org/w/api.php"
    searxng_url: str | None = None
    brave_url: str = "https://api.search.brave.com/res/v1/web/search"
    brave_api_key: str | None = field(default=None, repr=False)
    tavily_url: str = "https://api.tavily.com/search"
    tavily_api_key: str | None = field(default=None, repr=False)
