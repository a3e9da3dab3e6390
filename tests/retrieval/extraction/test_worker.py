import asyncio
import multiprocessing
import subprocess
import sys
from contextlib import aclosing, suppress
from pathlib import Path

import psutil
import pytest

from retrieval.errors import Unreachable
from retrieval.extraction.worker import Extractor
from tests.retrieval.fakes import eventually

pytestmark = pytest.mark.anyio

ROOT = Path(__file__).parents[3]
UNGUARDED_SCRIPT = """
import asyncio, sys
from retrieval.extraction.worker import Extractor
extractor = Extractor()
print(asyncio.run(extractor.extract(b"Otters swim.", "")).text, flush=True)
sys.stdin.read()
"""


async def test_a_worker_that_dies_is_replaced_and_closing_ends_it():
    others = set(multiprocessing.active_children())
    async with aclosing(Extractor()) as extractor:
        await extractor.extract(b"Otters swim.", "")
        [worker] = set(multiprocessing.active_children()) - others
        worker.kill()
        with suppress(Unreachable):
            await asyncio.wait_for(extractor.extract(b"Otters swim.", ""), 60)
        assert (await extractor.extract(b"Otters dive.", "")).text == "Otters dive."
    assert set(multiprocessing.active_children()) <= others


async def test_a_page_that_takes_too_long_is_given_up():
    async with aclosing(Extractor(seconds=0.1)) as extractor:
        with pytest.raises(Unreachable, match="Timeout"):
            await extractor.extract(b"otter\n" * 1_000_000, "")


async def test_the_worker_does_not_outlive_a_killed_parent(tmp_path):
    def is_gone(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    async def survivors():
        return [child for child in children if not is_gone(child)]

    script = tmp_path / "unguarded.py"
    script.write_text(f"import sys; sys.path.insert(0, {str(ROOT)!r}){UNGUARDED_SCRIPT}")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    parent = await asyncio.create_subprocess_exec(sys.executable, script, **pipes)
    try:
        assert await parent.stdout.readline() == b"Otters swim.\n"
        children = psutil.Process(parent.pid).children(recursive=True)
    finally:
        parent.kill()
    assert children
    await eventually(survivors, lambda alive: not alive)
    await parent.wait()
