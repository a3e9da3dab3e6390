"""What is kept between commands, in the user's config folder and readable by them alone."""

import os
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile

from filelock import AsyncFileLock, Timeout
from platformdirs import user_config_path
from pydantic import BaseModel, JsonValue, ValidationError

from app.game.wire import canonical, sha256
from app.guesser.halting import Stop
from q20_client.views import NewAgent


class Entry(BaseModel):
    about: dict[str, JsonValue]
    # More than one if the referee was reset. None is dropped: its database may be restored.
    agents: list[NewAgent] = []
    run: str | None = None


class Slot:
    """One file for one purpose, so that commands with other purposes never contend for it."""

    def __init__(self, folder: str, about: dict[str, JsonValue]) -> None:
        self._about = about
        digest = sha256(canonical(self._about))[:16]
        self.file = user_config_path("q20") / folder / f"{digest}.json"

    def exists(self) -> bool:
        with self._usable():
            return self.file.exists()

    def read(self) -> Entry:
        with self._usable():
            try:
                return Entry.model_validate_json(self.file.read_bytes())
            except FileNotFoundError:
                return Entry(about=self._about)
            except ValidationError:  # not chained: it quotes the keys
                raise Stop(f"{self.file} is damaged: mend it, or move it away") from None

    def write(self, entry: Entry) -> None:
        """A temporary file is born 0600, and gets its name only once it is whole."""
        with self._usable():
            with NamedTemporaryFile(dir=self.file.parent, delete=False) as draft:
                draft.write(entry.model_dump_json(indent=2, exclude_defaults=True).encode())
                draft.flush()
                os.fsync(draft.fileno())
            Path(draft.name).replace(self.file)

    @asynccontextmanager
    async def locked(self, if_busy: str | None = None) -> AsyncIterator[None]:
        """Waits for other commands, or stops with `if_busy`. A killed command holds no lock."""
        lock = AsyncFileLock(self.file.with_suffix(".lock"), mode=0o600, run_in_executor=False)
        with self._usable():
            try:
                await lock.acquire(blocking=if_busy is None)
            except Timeout:
                raise Stop(str(if_busy)) from None
        try:
            yield
        finally:
            await lock.release()

    @contextmanager
    def _usable(self) -> Iterator[None]:
        try:
            for folder in (self.file.parent.parent, self.file.parent):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            yield
        except OSError as error:
            raise Stop(
                f"can't keep keys in {self.file.parent} ({error.strerror}): "
                "set XDG_CONFIG_HOME to a folder that is writable"
            ) from error
