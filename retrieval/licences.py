"""The terms on which a source's text may be republished, where we know them."""

from dataclasses import dataclass
from urllib.parse import quote

from q20_common.urls import web_url


@dataclass(frozen=True)
class Licence:
    name: str
    url: str  # of the licence's terms
    article: str  # the page to credit, whose history names its authors


def licence_of(url: str, kind: str, title: str) -> Licence | None:
    """A Wikipedia article may also have come as a reference, a search's hit or an import."""
    if (address := web_url(url)) is None:
        return None
    url = str(address)  # escaped, as a header needs it
    if kind == "wikidata":
        return Licence("CC0 1.0", "https://creativecommons.org/publicdomain/zero/1.0/", url)
    if kind == "wikipedia":
        url = str(address.copy_with(userinfo=b"").join(article_path(title)))
    elif not f".{address.host}".endswith(".wikipedia.org"):
        return None
    return Licence("CC BY-SA 4.0", "https://creativecommons.org/licenses/by-sa/4.0/", url)


def article_path(title: str) -> str:
    return "/wiki/" + quote(title.replace(" ", "_"), safe="/:(),'!*", errors="replace")
