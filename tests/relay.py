"""A proxy that loses and spoils the referee's answers."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest

HANG_UP = None
BAD_GATEWAY = (502, {}, b"<h1>Bad gateway</h1>")
RATE_LIMITED = (429, {"Retry-After": "1"}, b'{"code": "rate_limited"}')


class Relay(BaseHTTPRequestHandler):
    """A proxy before the referee. Each request gets there, but `faults` may spoil its answer."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append((self.path, dict(self.headers), body))
        url = urlsplit(self.path)
        del self.headers["Host"]  # a referee on loopback refuses a public name
        answer = self.server.referee.request(
            self.command, url.path, params=url.query, content=body, headers=dict(self.headers)
        )
        status, headers, content = answer.status_code, {}, answer.content
        if faults := self.server.faults.get(f"{self.command} {url.path.rpartition('/')[2]}"):
            if (fault := faults.pop(0)) is None:
                return  # hangs up
            status, headers, content = fault
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST

    def log_message(self, *_):
        pass


@pytest.fixture
def relay(api):
    with ThreadingHTTPServer(("127.0.0.1", 0), Relay) as server:
        server.socket.listen(64)
        server.referee, server.seen, server.faults = api.http, [], {}
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
