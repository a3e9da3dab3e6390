import re
from pathlib import Path

import q20_client
from tests.processes import q20
from tests.referee import ok

ROOT = Path(__file__).parents[1]


def test_every_part_shows_the_changelogs_newest_release(api):
    newest = re.search(r"^## (\S+)", (ROOT / "CHANGELOG.md").read_text(), re.MULTILINE)[1]
    assert q20("--version").stdout == f"q20 {newest}\n"
    assert ok(api.get("/healthz"))["version"] == q20_client.__version__ == newest
    assert f"image.version={newest}\n" in (ROOT / "Dockerfile").read_text()
