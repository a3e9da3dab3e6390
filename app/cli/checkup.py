"""What `q20 doctor` looks at. One part's failure doesn't keep the others from being checked."""

import asyncio
import os
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import aclosing, closing, suppress
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Literal

import sqlalchemy as sa
from sqlalchemy.exc import DBAPIError

from app.clock import system_clock
from app.llm.client import ChatClient
from app.llm.endpoint import Endpoint
from app.llm.errors import ChatError
from app.llm.request import USUAL_MAX_TOKENS
from app.main import describe, open_oracle
from app.oracle.chat.backend import check_endpoint
from app.oracle.embedded.models import NLI, RELEASES, ModelError, load_models
from app.services.ranking import oracles
from app.services.records import oracle_id
from app.settings import ModelSettings, Settings, SettingsError, load_settings
from app.store.database import Database, StoreError
from app.store.schema import is_current
from q20_client.text import scrub
from retrieval.config import RetrievalConfig
from retrieval.encoder import load_encoder
from retrieval.memory_store import MemorySourceStore
from retrieval.retriever import Retriever, SourceCheck
from subjects.bundled import bundled_subjects, edition_subjects
from subjects.catalog import CatalogError, read_catalog
from subjects.subject import Subject

SHORTEST_ADMIN_KEY = 20
TYPO_LIKENESS = 0.7
CURRENT = "has this release's schema"


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "warn", "FAIL"]
    part: str
    detail: str

    def line(self) -> str:
        """The detail may quote a server, so it is kept from steering the terminal."""
        return f"{self.level:<5} {self.part:<10} {scrub(self.detail)}"


async def examine() -> AsyncIterator[Finding]:
    try:
        settings = load_settings()
        settings.known_admin_key()
    except SettingsError as error:
        yield Finding("FAIL", "settings", f"{error} (nothing else was checked)")
        return
    yield Finding("ok", "settings", "valid")
    for risk in _risks(settings):
        yield Finding("warn", "settings", risk)

    own: list[Subject] = []
    try:
        own = read_catalog(settings.subjects) if settings.subjects else []
        counts = f"{len(bundled_subjects())} bundled subjects, and {len(own)} from Q20_SUBJECTS"
        yield Finding("ok", "catalog", counts)
    except CatalogError as error:
        yield Finding("FAIL", "catalog", f"{error}; mend it, or unset Q20_SUBJECTS")

    yield (database := _database(settings))
    async for finding in _chat(settings) if settings.endpoints() else _embedded(settings.cache_dir):
        yield finding
    if database.detail.endswith(CURRENT):
        for cure in await _adoptions(settings):
            yield Finding("warn", "oracle", cure)
    for finding in await _sources(settings.retrieval(), own):
        yield finding


def _risks(settings: Settings) -> Iterator[str]:
    known = [name.upper() for name in Settings.model_fields]
    known += [f"LLM_{name.upper()}" for name in ModelSettings.model_fields]
    for given in (name[4:].upper() for name in os.environ if name.upper().startswith("Q20_")):
        # A model's own settings, such as Q20_LLM_MODEL, are checked when they are loaded.
        if not any(given == name or given.startswith(f"{name}_") for name in known):
            for meant in get_close_matches(given, known, 1, TYPO_LIKENESS):
                yield f"Q20_{given} is not a setting, and is ignored: did you mean Q20_{meant}?"
    if settings.database_url and not settings.admin_key:
        yield "each replica would make up its own admin key: set one Q20_ADMIN_KEY on all of them"
    if settings.admin_key and len(settings.admin_key) < SHORTEST_ADMIN_KEY:
        yield f"Q20_ADMIN_KEY could be guessed: use {SHORTEST_ADMIN_KEY} or more random characters"
    if not settings.rate_limits:
        yield "rate limits and quotas are off: unset Q20_RATE_LIMITS before strangers can connect"
    if settings.endpoints() and settings.budget_usd is None:
        yield "nothing caps the model's cost: set Q20_BUDGET_USD, unless the model is free"


def _database(settings: Settings) -> Finding:
    try:
        if not settings.database_url and not os.path.lexists(settings.data_dir):
            return _new_folder(settings.data_dir)  # asking for the file's path would create it
        location = settings.database()
        if isinstance(location, Path) and not location.exists():
            return Finding("ok", "database", f"none yet; q20 serve will create {location}")
        if isinstance(location, Path) and not os.access(location, os.W_OK):
            return Finding("FAIL", "database", f"can't write {location}: check its owner and mode")
        with closing(Database(location)) as db:
            return _schema(db)
    except (SettingsError, StoreError) as error:
        return Finding("FAIL", "database", str(error))


def _new_folder(folder: Path) -> Finding:
    parent = next(each for each in folder.absolute().parents if os.path.lexists(each))
    if parent.is_dir() and os.access(parent, os.W_OK | os.X_OK):
        return Finding("ok", "database", f"none yet; q20 serve will create it in {folder}")
    cure = "set Q20_DATA_DIR to a folder that is writable"
    return Finding("FAIL", "database", f"can't create {folder}: {cure}")


def _schema(db: Database) -> Finding:
    name = db.file or "PostgreSQL"
    may_create = sa.select(sa.func.has_schema_privilege(sa.func.current_schema(), "CREATE"))
    try:
        with db.transaction(write=False) as tx:
            if is_current(tx):
                return Finding("ok", "database", f"{name} {CURRENT}")
            if not db.file and not tx.execute(may_create).scalar():
                cure = "make the user in Q20_DATABASE_URL the database's owner"
                return Finding("FAIL", "database", f"not allowed to create tables: {cure}")
            if not sa.inspect(tx.connection).has_table("alembic_version"):
                return Finding("ok", "database", f"{name} is new; q20 serve will add the tables")
    except DBAPIError as error:
        raise StoreError(db.explain(error)) from error
    advice = (
        "q20 serve will migrate it, so back it up first, with the release that made it; "
        "then run `q20 admin adopt-oracle`, so that its runs and rankings go on"
    )
    return Finding("warn", "database", f"{name} has an older schema: {advice}")


async def _adoptions(settings: Settings) -> list[str]:
    try:
        async with open_oracle(settings) as oracle:
            current = oracle_id(describe(oracle, settings))
    except ModelError:  # reported already
        return []
    with closing(Database(settings.database())) as db, db.transaction(write=False) as tx:
        return oracles.cures(oracles.stranded(tx, current))


async def _embedded(cache_dir: Path) -> AsyncIterator[Finding]:
    if not all(release.folder(cache_dir).is_dir() for release in RELEASES):
        yield Finding(
            "warn", "model", f"not yet in {cache_dir}: downloading it, as q20 serve would"
        )
    try:
        models = load_models(cache_dir)
    except ModelError as error:
        yield Finding("FAIL", "model", str(error))
        return
    (inference,) = models.infer([("An apple is a fruit that grows on trees.", "It is a fruit.")])
    if inference.entailment > inference.contradiction:
        advice = "for a public board, set Q20_LLM_BASE_URL and Q20_LLM_MODEL"
        yield Finding("ok", "model", f"the embedded model works; {advice}")
    else:
        yield Finding("FAIL", "model", f"it is damaged: delete {NLI.folder(cache_dir)}")


async def _chat(settings: Settings) -> AsyncIterator[Finding]:
    roles: dict[Endpoint, list[str]] = {}
    for role, endpoint in settings.endpoints().items():
        roles.setdefault(endpoint, []).append(role)
    try:
        load_encoder(settings.cache_dir)
    except ModelError as error:
        without = "passages are ranked by words alone, under another oracle id"
        yield Finding("warn", "encoder", f"{without}: {error}")
    faults = await asyncio.gather(*map(check_endpoint, roles))
    for (endpoint, names), fault in zip(roles.items(), faults, strict=True):
        if fault:
            yield Finding("FAIL", "model", f"{', '.join(names)}: {fault}")
            continue
        yield Finding("ok", "model", f"{', '.join(names)}: {endpoint.label} answers")
        if settings.budget_usd is not None:
            yield await _budget(endpoint)


async def _budget(endpoint: Endpoint) -> Finding:
    if None not in (endpoint.price_in, endpoint.price_out):
        return Finding("ok", "budget", f"{endpoint.label} has prices set")
    unpriced = replace(endpoint, max_tokens=USUAL_MAX_TOKENS, price_in=None, price_out=None)
    async with aclosing(ChatClient(unpriced, 1)) as client:
        with suppress(ChatError):
            reply = await client.complete([{"role": "user", "content": "Say OK."}])
            if reply.cost_usd is not None:
                return Finding("ok", "budget", f"{endpoint.label} reports what each call costs")
    return Finding(
        "warn",
        "budget",
        f"{endpoint.label} reported no cost, so Q20_BUDGET_USD counts it at dear prices: "
        "set both Q20_LLM_PRICE_IN and Q20_LLM_PRICE_OUT (or a role's own)",
    )


async def _sources(config: RetrievalConfig, own: Sequence[Subject]) -> list[Finding]:
    famous = edition_subjects("1.0")[0]
    subject = next(iter([each for each in own if each.reference_url] or own), famous)
    checks = await _try_sources(config, subject)
    # An operator's subject may be one that no encyclopedia or search engine has heard of.
    failed = {check.source for check in checks if not check.ok} - {"reference"}
    working = set()
    if failed and subject is not famous:
        again = replace(config, sources=tuple(each for each in config.sources if each in failed))
        working = {check.source for check in await _try_sources(again, famous) if check.ok}

    def finding(check: SourceCheck) -> Finding:
        detail = f"on {subject.name}: {check.detail}"
        if check.source in working:
            return Finding("warn", check.source, f"works on {famous.name}, but not {detail}")
        return Finding("ok" if check.ok else "FAIL", check.source, detail)

    return [finding(check) for check in checks]


async def _try_sources(config: RetrievalConfig, subject: Subject) -> list[SourceCheck]:
    async with aclosing(Retriever(config, MemorySourceStore(), system_clock)) as retriever:
        return await retriever.check(subject)
