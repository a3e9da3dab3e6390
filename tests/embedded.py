"""The real embedded model, loaded once for the whole suite."""

import os
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

from app.oracle.embedded.models import load_models

# Read on import, before any test changes the environment.
CACHE_DIR = Path(os.environ.get("Q20_CACHE_DIR") or user_cache_path("q20"))


@cache
def embedded_models():
    return load_models(CACHE_DIR)
