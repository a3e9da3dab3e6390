"""Extraction in a process of its own: it is CPU-bound, and only a process can be killed."""

import asyncio
import logging
import multiprocessing
import os
import sys
import threading
import warnings
from importlib import import_module
from multiprocessing.context import SpawnContext, SpawnProcess
from types import ModuleType
from typing import NamedTuple

from pebble import ProcessPool

from retrieval.errors import Unreachable

EXTRACTION_SECONDS = 15.0


class Extracted(NamedTuple):
    title: str
    text: str


class Extractor:
    def __init__(self, seconds: float = EXTRACTION_SECONDS) -> None:
        self._seconds = seconds
        self._pool: ProcessPool | None = None

    def start(self) -> ProcessPool:
        """Call it before a download, so that the worker's imports overlap with the network."""
        if self._pool is None or not self._pool.active:
            self._pool = ProcessPool(max_workers=1, initializer=_prepare, context=_Context())
            self._pool.schedule(os.getpid)
        return self._pool

    async def extract(self, body: bytes, content_type: str, section: str = "") -> Extracted:
        try:
            job = self.start().schedule(
                _extract, (body, content_type, section), timeout=self._seconds
            )
            return await asyncio.wrap_future(job)
        except Exception as error:
            cause = type(error).__name__
            raise Unreachable(f"sent a page that could not be extracted ({cause})") from error

    async def aclose(self) -> None:
        pool, self._pool = self._pool, None
        if pool is not None:
            pool.stop()  # type: ignore[no-untyped-call]
            await asyncio.to_thread(pool.join)


class _Process(SpawnProcess):
    def start(self) -> None:
        # A spawned process first imports its parent's `__main__`, if it is told of one. The worker
        # needs none of it, and would run an unguarded script a second time.
        main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
        try:
            super().start()
        finally:
            sys.modules["__main__"] = main


class _Context(SpawnContext):
    Process = _Process


def _prepare() -> None:
    threading.Thread(target=_die_with_parent, daemon=True).start()
    # The libraries log URLs and pieces of text, which would name a hidden subject.
    logging.disable()
    warnings.simplefilter("ignore")
    import_module("retrieval.extraction.page")


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _extract(body: bytes, content_type: str, section: str) -> Extracted:
    from retrieval.extraction.page import extract

    return Extracted(*extract(body, content_type, section))
