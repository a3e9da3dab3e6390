import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from app.oracle.embedded.models import RELEASES, ModelError, load_models
from tests.embedded import embedded_models

# The hub's client reads its address on import, so these run in a process of their own.
INSTALL = """
import hashlib, shutil, sys
from pathlib import Path
from retrieval.download import ModelError, Release, install

files = dict.fromkeys(["tokenizer.json", "weights"], hashlib.sha256(b"data").hexdigest())
release = Release("maker/tiny", "a" * 40, files, lambda a, b: shutil.copy(a / "weights", b))
try:
    print((install(release, Path(sys.argv[1])) / "weights").read_text())
except ModelError as error:
    print(error)
"""


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append((self.command, self.path.rpartition("/")[2]))
        self.send_response(self.server.status)
        for header in {
            "X-Repo-Commit": "a" * 40,
            "ETag": '"1"',
        }.items():
            self.send_header(*header)
        self.send_header("Content-Length", str(len(self.server.content)))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(self.server.content)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.requests, server.status, server.content = [], 200, b"data"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def install(hub, cache_dir):
    settings = {
        "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
        "HF_HOME": str(cache_dir / "hub"),
        "HF_HUB_OFFLINE": "0",
        "NO_PROXY": "127.0.0.1",
    }
    command = [sys.executable, "-c", INSTALL, cache_dir]
    return subprocess.check_output(command, env=os.environ | settings, text=True).strip()


def test_two_first_starts_download_once_and_later_ones_ask_nothing(hub, tmp_path):
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(install, [hub] * 2, [tmp_path] * 2)) == ["data", "data"]
    assert hub.requests.count(("GET", "weights")) == 1
    hub.requests.clear()
    assert (install(hub, tmp_path), hub.requests) == ("data", [])


def test_a_failed_download_names_the_cure_in_one_line_and_can_be_retried(hub, tmp_path):
    hub.status = 503
    (line,) = install(hub, tmp_path).splitlines()
    assert "cannot download maker/tiny" in line and "Q20_LLM_BASE_URL" in line
    hub.status = 200
    assert install(hub, tmp_path) == "data"


def test_a_file_cut_short_is_not_kept(hub, tmp_path):
    hub.content = b"da"
    assert "came incomplete" in install(hub, tmp_path)
    hub.content = b"data"
    assert install(hub, tmp_path) == "data"


def test_an_unwritable_cache_names_the_setting(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(ModelError, match="Q20_CACHE_DIR"):
        load_models(tmp_path / "file")


def test_a_damaged_cache_says_what_to_delete(tmp_path):
    for release in RELEASES:
        release.folder(tmp_path).mkdir(parents=True)
    with pytest.raises(ModelError, match=f"delete {tmp_path}"):
        load_models(tmp_path)


def test_a_special_token_in_a_text_is_mere_words():
    words = embedded_models().reader.vocabulary.words
    assert words("A [SEP] pet.") == words("A (SEP) pet.")
