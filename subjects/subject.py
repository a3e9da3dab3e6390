"""What is hidden."""

import hashlib
import json
from dataclasses import asdict, dataclass
from functools import cached_property


@dataclass(frozen=True)
class Subject:
    name: str
    category: str
    description: str
    aliases: tuple[str, ...] = ()
    reference_url: str | None = None
    dossier: tuple[str, ...] = ()

    @cached_property
    def key(self) -> str:
        """A hash of the content: an edited subject is another subject."""
        content = json.dumps(asdict(self), sort_keys=True, separators=(",", ":"))
        return hashlib.sha256(content.encode()).hexdigest()
