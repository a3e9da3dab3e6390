"""A store that lasts as long as its process."""

from retrieval.documents import Fetched


class MemorySourceStore:
    def __init__(self) -> None:
        self._fetched: dict[str, Fetched] = {}

    async def get(self, key: str) -> Fetched | None:
        return self._fetched.get(key)

    async def put(self, key: str, fetched: Fetched) -> None:
        self._fetched[key] = fetched
