"""What is hidden."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self


@dataclass(frozen=True)
class Subject:
    name: str
    category: str
    description: str
    aliases: tuple[str, ...] = ()
    reference_url: str | None = None
    dossier: tuple[str, ...] = ()

    @classmethod
    def of(cls, content: Mapping[str, Any]) -> Self:
        lists: dict[str, Any] = {name: tuple(content[name]) for name in ("aliases", "dossier")}
        return cls(**{**content, **lists})

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name, *self.aliases)

    @property
    def content(self) -> dict[str, Any]:
        """As a JSON catalog has it."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @property
    def identity(self) -> str:
        """Shared by a subject's versions: one whose facts were mended is still the same subject."""
        named = json.dumps([self.name, self.category, self.description])
        return hashlib.sha256(named.encode()).hexdigest()

    @cached_property
    def key(self) -> str:
        """A hash of the content: an edited subject is another subject."""
        content = json.dumps(self.content, sort_keys=True, separators=(",", ":"))
        return hashlib.sha256(content.encode()).hexdigest()
