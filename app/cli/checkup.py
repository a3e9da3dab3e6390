"""What `q20 doctor` looks at. One part's failure doesn't keep the others from being checked."""

import asyncio
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import aclosing, closing, suppress
from dataclasses import replace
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
from app.oracle.embedded.models import RELEASES, ModelError
from app.services.outcomes import adoptions
from app.services.records import oracle_id
from app.settings import ModelSettings, Settings, SettingsError, load_settings
from app.store.database import Database, StoreError
from app.store.schema import is_current
from q20_common.text import scrub
from retrieval.config import RetrievalConfig
from retrieval.documents import SourceStore
from retrieval.encoder import load_encoder
from retrieval.retriever import Retriever, SourceCheck
from subjects.bundled import bundled_subjects, edition_subjects
from subjects.catalog import CatalogError, read_catalog
from subjects.subject import Subject

SHORTEST_ADMIN_KEY = 20
TYPO_LIKENESS = 0.7
APPLE = Subject("Apple", "thing", "An apple is a fruit that grows on trees.")


Level = Literal["ok", "warn", "FAIL"]
Say = Callable[[Level, str, object], None]  # about which part, and what


async def examine() -> list[str]:
    """Prints each finding as it comes, and gives the parts that failed."""
    failed = []

    def say(level: Level, part: str, detail: object) -> None:
        print(f"{level:<5} {part:<10} {scrub(str(detail))}", flush=True)  # it may quote a server
        if level == "FAIL":
            failed.append(part)

    try:
        settings = load_settings()
        settings.known_admin_key()
    except SettingsError as error:
        say("FAIL", "settings", f"{error} (nothing else was checked)")
        return failed
    say("ok", "settings", "valid")
    for risk in _risks(settings):
        say("warn", "settings", risk)

    own: list[Subject] = []
    try:
        own = read_catalog(settings.subjects) if settings.subjects else []
        counts = f"{len(bundled_subjects())} bundled subjects, and {len(own)} from Q20_SUBJECTS"
        say("ok", "catalog", counts)
    except CatalogError as error:
        say("FAIL", "catalog", f"{error}; mend it, or unset Q20_SUBJECTS")

    is_ready = False
    try:
        is_ready = _database(settings, say)
    except (SettingsError, StoreError) as error:
        say("FAIL", "database", error)
    try:
        current = await _oracle(settings, say)
    except ModelError as error:
        say("FAIL", "model", error)
    else:
        if is_ready:
            with closing(Database(settings.database())) as db, db.transaction(write=False) as tx:
                for cure in adoptions.cures(adoptions.stranded(tx, current)):
                    say("warn", "oracle", cure)
    await _sources(settings.retrieval(), own, say)
    return failed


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


def _database(settings: Settings, say: Say) -> bool:
    """Whether there is one with this release's schema."""
    folder = settings.data_dir
    # Checked first, since asking for the file's path would create the folder.
    if not settings.database_url and not os.path.lexists(folder):
        parent = next(each for each in folder.absolute().parents if os.path.lexists(each))
        if not (parent.is_dir() and os.access(parent, os.W_OK | os.X_OK)):
            raise StoreError(f"can't create {folder}: set Q20_DATA_DIR to a writable folder")
    elif isinstance(location := settings.database(), str) or location.exists():
        if isinstance(location, Path) and not os.access(location, os.W_OK):
            raise StoreError(f"can't write {location}: check its owner and mode")
        with closing(Database(location)) as db:
            try:
                return _schema(db, say)
            except DBAPIError as error:
                raise StoreError(db.explain(error)) from error
    say("ok", "database", f"none yet; q20 serve will create it in {folder}")
    return False


def _schema(db: Database, say: Say) -> bool:
    name = db.file or "PostgreSQL"
    may_create = sa.select(sa.func.has_schema_privilege(sa.func.current_schema(), "CREATE"))
    with db.transaction(write=False) as tx:
        if current := is_current(tx):
            say("ok", "database", f"{name} has this release's schema")
        elif not db.file and not tx.execute(may_create).scalar():
            cure = "make the user in Q20_DATABASE_URL the database's owner"
            say("FAIL", "database", f"not allowed to create tables: {cure}")
        elif not sa.inspect(tx.connection).has_table("alembic_version"):
            say("ok", "database", f"{name} is new; q20 serve will add the tables")
        else:
            advice = "q20 serve will migrate it, so back it up first"
            say("warn", "database", f"{name} has an older schema: {advice}")
    return current


async def _oracle(settings: Settings, say: Say) -> str:
    """Tries its models, and gives its id."""
    cache = settings.cache_dir
    if settings.endpoints():
        await _chat(settings, say)
    elif not all(release.folder(cache).is_dir() for release in RELEASES):
        say("warn", "model", f"not yet in {cache}: downloading it, as q20 serve would")
    # With no live source, so that only the model is tried.
    async with open_oracle(settings.model_copy(update={"sources": ("dossier",)})) as oracle:
        if not settings.endpoints():
            asked = await oracle.rule(APPLE, "Is it a fruit?", ("YES", "NO", "UNKNOWN"))
            judged = await oracle.judge(APPLE, "Granite", "A hard rock.")
            if (asked.answer, judged.answer) != ("YES", "NO"):
                folders = ", ".join(str(release.folder(cache)) for release in RELEASES)
                raise ModelError(f"it is damaged: delete {folders}")
            advice = "for a public board, set Q20_LLM_BASE_URL and Q20_LLM_MODEL"
            say("ok", "model", f"the embedded model works; {advice}")
        return oracle_id(describe(oracle, settings))


async def _chat(settings: Settings, say: Say) -> None:
    roles: dict[Endpoint, list[str]] = {}
    for role, endpoint in settings.endpoints().items():
        roles.setdefault(endpoint, []).append(role)
    try:
        load_encoder(settings.cache_dir)
    except ModelError as error:
        without = "passages are ranked by words alone, under another oracle id"
        say("warn", "encoder", f"{without}: {error}")
    faults = await asyncio.gather(*map(check_endpoint, roles))
    for (endpoint, names), fault in zip(roles.items(), faults, strict=True):
        outcome = fault or f"{endpoint.label} answers"
        say("FAIL" if fault else "ok", "model", f"{', '.join(names)}: {outcome}")
        if not fault and settings.budget_usd is not None:
            await _budget(endpoint, say)


async def _budget(endpoint: Endpoint, say: Say) -> None:
    if None not in (endpoint.price_in, endpoint.price_out):
        return say("ok", "budget", f"{endpoint.label} has prices set")
    unpriced = replace(endpoint, max_tokens=USUAL_MAX_TOKENS, price_in=None, price_out=None)
    async with aclosing(ChatClient(unpriced, 1)) as client:
        with suppress(ChatError):
            reply = await client.complete([{"role": "user", "content": "Say OK."}])
            if reply.cost_usd is not None:
                return say("ok", "budget", f"{endpoint.label} reports what each call costs")
    risk = f"{endpoint.label} reported no cost, so Q20_BUDGET_USD counts it at dear prices"
    cure = "set both Q20_LLM_PRICE_IN and Q20_LLM_PRICE_OUT (or a role's own)"
    return say("warn", "budget", f"{risk}: {cure}")


async def _sources(config: RetrievalConfig, own: Sequence[Subject], say: Say) -> None:
    famous = edition_subjects("1.0")[0]
    subject = next(iter([each for each in own if each.reference_url] or own), famous)
    checks = await _try_sources(config, subject)
    # An operator's subject may be one that no encyclopedia or search engine has heard of.
    failed = {check.source for check in checks if not check.ok} - {"reference"}
    working = set()
    if failed and subject is not famous:
        again = replace(config, sources=tuple(each for each in config.sources if each in failed))
        working = {check.source for check in await _try_sources(again, famous) if check.ok}
    for check in checks:
        detail = f"on {subject.name}: {check.detail}"
        if check.source in working:
            say("warn", check.source, f"works on {famous.name}, but not {detail}")
        else:
            say("ok" if check.ok else "FAIL", check.source, detail)


async def _try_sources(config: RetrievalConfig, subject: Subject) -> list[SourceCheck]:
    async with aclosing(Retriever(config, SourceStore(), system_clock)) as retriever:
        return await retriever.check(subject)
