"""Fetches a model once, and leaves it in the cache ready to run."""

import hashlib
import logging
import os
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

GRAPH, TOKENIZER = "graph.onnx", "tokenizer.json"
LAYOUT = 1  # raise it when what is built changes, so that old caches are not read
CONNECT_SECONDS = 5
REPLY_SECONDS = 60

log = logging.getLogger(__name__)


class ModelError(Exception):
    """One line that names the cure."""


@dataclass(frozen=True)
class Release:
    """A model on the Hugging Face hub, and how its files become something to run."""

    repository: str
    revision: str
    files: Mapping[str, str]  # the tokenizer and the weights, each with its SHA-256
    prepare: Callable[[Path, Path], None]  # from the folder of those files, into another
    variant: str = ""  # tells apart what is built differently from the same files

    def folder(self, cache_dir: Path) -> Path:
        name = self.repository.partition("/")[2]
        return cache_dir / "models" / f"{name}-{self.revision[:8]}{self.variant}-{LAYOUT}"


def install(release: Release, cache_dir: Path) -> Path:
    """The model's folder. It appears whole or not at all, and once it exists nothing is fetched."""
    folder = release.folder(cache_dir)
    try:
        if not folder.is_dir():
            os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # it is read on import
            from huggingface_hub.utils import WeakFileLock  # type: ignore[attr-defined]

            folder.parent.mkdir(parents=True, exist_ok=True)
            with WeakFileLock(f"{folder}.lock"):
                if not folder.is_dir():  # another process may have held the lock
                    _install(release, folder)
    except OSError as error:
        raise ModelError(
            f"cannot store the embedded model in {cache_dir} ({error.strerror or error}): "
            "set Q20_CACHE_DIR to a writable folder with 2 GB free"
        ) from error
    return folder


def _install(release: Release, folder: Path) -> None:
    scratch = Path(f"{folder}.partial")
    fetched, built = scratch / "fetched", scratch / "built"
    built.mkdir(parents=True, exist_ok=True)
    _fetch(release, fetched)
    release.prepare(fetched, built)
    shutil.copyfile(fetched / TOKENIZER, built / TOKENIZER)
    built.rename(folder)
    shutil.rmtree(scratch)


def _fetch(release: Release, target: Path) -> None:
    from huggingface_hub import get_session, hf_hub_download, hf_hub_url, is_offline_mode

    try:
        if is_offline_mode():
            raise ConnectionError("HF_HUB_OFFLINE is set")
        # A download retries, and may be set to wait for ever. This shares its certificates.
        url = hf_hub_url(release.repository, TOKENIZER, revision=release.revision)
        patience = (CONNECT_SECONDS, REPLY_SECONDS, REPLY_SECONDS, REPLY_SECONDS)
        reply = get_session().head(url, timeout=patience, follow_redirects=False)
        if reply.is_server_error:
            raise ConnectionError(f"HTTP {reply.status_code}")
        log.info("Downloading %s, on this first start only", release.repository)
        for name, digest in release.files.items():
            hf_hub_download(
                release.repository, name, revision=release.revision, local_dir=target, token=False
            )
            _check(target / name, digest)
    except Exception as error:  # the hub's errors share no base class
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise ModelError(
            f"cannot download {release.repository} ({cause}): check the network and the disk, "
            "copy a filled Q20_CACHE_DIR from another machine, or set Q20_LLM_BASE_URL and "
            "Q20_LLM_MODEL to use a chat model"
        ) from error


def _check(file: Path, digest: str) -> None:
    with file.open("rb") as content:
        whole = hashlib.file_digest(content, "sha256").hexdigest() == digest
    if not whole:
        file.unlink()  # or the next start would take it as already fetched
        raise ValueError(f"{file.name} came incomplete or altered")
