"""A shelf that lasts as long as its process."""

from retrieval.documents import Shelved


class MemoryShelf:
    def __init__(self) -> None:
        self._shelved: dict[str, Shelved] = {}

    async def get(self, key: str) -> Shelved | None:
        return self._shelved.get(key)

    async def put(self, key: str, shelved: Shelved) -> None:
        self._shelved[key] = shelved
