"""The two models that run on the CPU. Every call blocks, and is safe from any thread."""

from dataclasses import dataclass
from pathlib import Path

from app.oracle.embedded.reader import READER, Reader
from retrieval.download import ModelError, install
from retrieval.encoder import ENCODER, Encoder

__all__ = ["RELEASES", "ModelError", "Models", "load_models"]

RELEASES = (ENCODER, READER)


@dataclass(frozen=True)
class Models:
    encoder: Encoder  # finds passages, and a guess's candidates, by meaning
    reader: Reader  # answers questions and weighs guesses


def load_models(cache_dir: Path) -> Models:
    """Downloads what the cache lacks. With a full cache, the network is not touched."""
    encoder, reader = (install(release, cache_dir) for release in RELEASES)
    return Models(Encoder(encoder), Reader(reader))
