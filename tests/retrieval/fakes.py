"""An internet that lives in the test: its resolver and transport never open a socket."""

import asyncio
import inspect
from contextlib import aclosing
from datetime import UTC, datetime, timedelta

import httpx

from retrieval.config import RetrievalConfig
from retrieval.documents import SourceStore
from retrieval.retriever import Retriever
from subjects.subject import Subject

PUBLIC = "93.184.216.34"
PATIENT = 600.0  # a deadline that a test would not survive waiting for
PAGE = "https://pages.example/otter"
TEXT = "The otter is a mammal that lives in rivers."


def otter(url=PAGE, name="Otter"):
    return Subject(name, "thing", "A river mammal that eats fish.", ("Lutra",), url)


def text(body=TEXT):
    return httpx.Response(200, text=body)


def redirect(url):
    return httpx.Response(302, headers={"Location": url})


async def hang(*_):
    await asyncio.Event().wait()


async def eventually(call, holds):
    """Calls until background work has shown its result."""
    async with asyncio.timeout(60):
        while not holds(result := await call()):  # noqa: ASYNC110
            await asyncio.sleep(0.01)
    return result


async def promptly(call):
    """Fails, rather than hangs, where a call waits for a PATIENT deadline."""
    return await asyncio.wait_for(call, 60)


def texts(findings):
    return [document.text for document in findings.documents if document.fetched_at]


class FakeInternet(httpx.AsyncBaseTransport):
    def __init__(self):
        self.routes = {}  # "host/path" or "host" -> a response, or a function of the request
        self.addresses = {}
        self.requests = []
        self.store = SourceStore()
        self.now = datetime(2026, 1, 1, tzinfo=UTC)

    def advance(self, **span):
        self.now += timedelta(**span)

    def retriever(self, *sources, deadline_seconds=PATIENT, **settings):
        config = RetrievalConfig(
            sources or ("reference",), deadline_seconds=deadline_seconds, **settings
        )
        seams = {"resolver": self.resolve, "transport": self}
        return aclosing(Retriever(config, self.store, lambda: self.now, **seams))

    def asked(self, place):
        return [request for request in self.requests if place in _places(request)]

    async def resolve(self, host):
        found = self.addresses.get(host, [PUBLIC])
        return await found() if callable(found) else found

    async def handle_async_request(self, request):
        self.requests.append(request)
        routes = (self.routes[place] for place in _places(request) if place in self.routes)
        reply = next(routes, httpx.Response(404))
        reply = reply(request) if callable(reply) else reply
        return await reply if inspect.isawaitable(reply) else reply


def _places(request):
    return request.headers["Host"] + request.url.path, request.headers["Host"]


def claim(value, kind="wikibase-entityid", rank="normal", **qualifiers):
    if value in ("somevalue", "novalue"):
        return {"rank": rank, "mainsnak": {"snaktype": value}}
    value = {"id": value} if kind == "wikibase-entityid" else value
    return {
        "rank": rank,
        "mainsnak": {"snaktype": "value", "datavalue": {"type": kind, "value": value}},
        "qualifiers": {prop: [given["mainsnak"]] for prop, given in qualifiers.items()},
    }


def date(time, precision=11, **more):
    return claim({"time": f"{time}T00:00:00Z", "precision": precision}, "time", **more)


class FakeWikimedia:
    """Answers as the two APIs do, from a few articles and entities."""

    def __init__(self, internet):
        self.articles, self.redirects, self.entities, self.hits = {}, {}, {}, []
        internet.routes["en.wikipedia.org/w/api.php"] = self
        internet.routes["www.wikidata.org/w/api.php"] = self

    def article(self, title, extract, **pageprops):
        page = {"title": title, "extract": extract, "pageprops": pageprops, "lastrevid": 77}
        self.articles[title] = page

    def entity(self, item, label, title=None, description="", aliases=(), **claims):
        self.entities[item] = {
            "id": item,
            "lastrevid": 88,
            "labels": {"mul": {"value": label}},
            "descriptions": {"en": {"value": description}} if description else {},
            "aliases": {"en": [{"value": alias} for alias in aliases]},
            "sitelinks": {"enwiki": {"title": title}} if title else {},
            "claims": claims,
        }

    def __call__(self, request):
        params = request.url.params
        return httpx.Response(200, json=getattr(self, params.get("list", params["action"]))(params))

    def search(self, params):
        start = int(params.get("sroffset", 0))
        end = start + int(params["srlimit"])
        more = {"continue": {"sroffset": end, "continue": "-||"}} if self.hits[end:] else {}
        return {"query": {"search": [{"title": title} for title in self.hits[start:end]]}, **more}

    def query(self, params):
        asked = params["titles"].split("|")
        redirects = [{"from": t, **self.redirects[t]} for t in asked if t in self.redirects]
        titles = dict.fromkeys(self.redirects.get(t, {"to": t})["to"] for t in asked)
        pages = [self.articles.get(t, {"title": t, "missing": True}) for t in titles]
        return {"query": {"redirects": redirects, "pages": pages}}

    def wbgetentities(self, params):
        if "titles" in params:
            title = self.redirects.get(params["titles"], {"to": params["titles"]})["to"]
            link = {"title": title}
            ids = [i for i, e in self.entities.items() if e["sitelinks"].get("enwiki") == link]
        else:
            ids = params["ids"].split("|")
        if len(ids) > 50:
            return {"error": {"code": "toomanyvalues"}}
        return {"entities": {i: self.entities.get(i, {"missing": ""}) for i in ids or ["-1"]}}

    def wbsearchentities(self, params):
        hits = [
            {
                "id": item,
                "match": {"text": entity["labels"]["mul"]["value"]},
                "description": entity["descriptions"].get("en", {}).get("value", ""),
            }
            for item, entity in self.entities.items()
            if entity["labels"]["mul"]["value"].startswith(params["search"])
        ]
        return {"search": hits}
