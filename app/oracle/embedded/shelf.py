"""Keeps the dossiers that have been read: the latest in memory, and more in temporary files.

Each counts as one whatever its size, so when one is dropped tells nothing of the others' subjects.
"""

import logging
import pickle
import secrets
import tempfile
from collections import OrderedDict
from collections.abc import Hashable
from contextlib import ExitStack
from typing import IO

from app.oracle.embedded.network import Kept

# One takes about 35 MB.
IN_MEMORY = 32
ON_DISK = 128

log = logging.getLogger(__name__)


class Shelf:
    def __init__(self) -> None:
        self._latest: OrderedDict[Hashable, Kept] = OrderedDict()
        self._files: dict[Hashable, IO[bytes]] = {}

    def get(self, key: Hashable) -> Kept | None:
        if key in self._latest:
            self._latest.move_to_end(key)
        elif file := self._files.get(key):
            file.seek(0)
            self.put(key, pickle.load(file))  # only this process has the file, which has no name
        return self._latest.get(key)

    def put(self, key: Hashable, kept: Kept) -> None:
        self._latest[key] = kept
        if len(self._latest) > IN_MEMORY:
            oldest, dropped = self._latest.popitem(last=False)
            if oldest not in self._files:
                self._write(oldest, dropped)

    def _write(self, key: Hashable, kept: Kept) -> None:
        if len(self._files) >= ON_DISK:
            # Not the longest unused: among rounds that take turns, that is the next one needed.
            self._files.pop(secrets.choice(list(self._files))).close()
        try:
            with ExitStack() as unless_written:
                file = unless_written.enter_context(tempfile.TemporaryFile())
                pickle.dump(kept, file, pickle.HIGHEST_PROTOCOL)
                file.flush()
                unless_written.pop_all()
        except OSError as error:
            log.warning("no room to keep a dossier's reading, so it will be read again: %s", error)
        else:
            self._files[key] = file
