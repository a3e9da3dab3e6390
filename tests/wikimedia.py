"""A stand-in for Wikipedia and Wikidata, on loopback, that enforces Wikimedia's limits."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


class Wikimedia:
    """Every title has an article, of `sentences(title)`. Wikidata knows nothing."""

    def __init__(self, now=time.monotonic, sentences=None):
        self.requests, self.refused, self.down = [], 0, set()
        self._now, self._sent = now, []
        self._sentences = sentences or (lambda title: [f"{title} is written of on Wikipedia."])

    def __enter__(self):
        stand_in = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                params = dict(parse_qsl(urlsplit(self.path).query))
                status, reply = stand_in._answer(params, self.headers["User-Agent"])
                body = json.dumps(reply).encode()
                self.send_response(status)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._server.shutdown()
        self._server.server_close()

    def settings(self):
        """The default sources, with this in place of the web."""
        url = f"http://127.0.0.1:{self._server.server_port}/w/api.php"
        sources = "dossier,reference,wikipedia,wikidata"
        return {"sources": sources, "wikipedia_url": url, "wikidata_url": url}

    @property
    def articles_read(self):
        return [params["titles"] for params in self.requests if "prop" in params]

    @property
    def searches(self):
        return [params["srsearch"] for params in self.requests if "srsearch" in params]

    def _answer(self, params, agent):
        now, allowed = self._now(), 200 if "@" in agent or "://" in agent else 10
        self._sent = [*(sent for sent in self._sent if sent > now - 60), now]
        if len(self._sent) > allowed:
            self.refused += 1
            return 429, {}
        self.requests.append(params)
        title = params.get("titles")
        if title in self.down:
            return 500, {}
        if params.get("action") == "wbgetentities":
            return 200, {"entities": {}}
        if "srsearch" in params:
            return 200, {"query": {"search": []}}
        extract = "".join(f"<p>{sentence}</p>" for sentence in self._sentences(title))
        return 200, {"query": {"pages": [{"title": title, "extract": extract, "lastrevid": 7}]}}


def entry(name, dossier=True):
    """A catalog's entry, whose article the stand-in has."""
    return {
        "name": name,
        "category": "thing",
        "description": f"{name} is a thing.",
        "reference_url": f"https://en.wikipedia.org/wiki/{name}",
        "dossier": [f"{name} is in its dossier."] if dossier else [],
    }
