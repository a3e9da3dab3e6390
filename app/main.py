"""Wires the referee together from its settings."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from fastapi import FastAPI

from app.api.application import create_api
from app.clock import Clock, system_clock
from app.mcp.door import McpDoor
from app.openenv import door as openenv
from app.oracle.chat.backend import ChatBackend
from app.oracle.embedded.models import ModelError
from app.oracle.pipeline import Backend, Oracle
from app.services import records
from app.services.adjudication.adjudicator import Adjudicator
from app.services.adjudication.budget import Budget
from app.services.adjudication.queue import FairQueue
from app.services.admission import Admission
from app.services.audit import signing
from app.services.gatherer import Gatherer
from app.services.limits import CHAT_CAPACITY, EMBEDDED_CAPACITY, Capacity
from app.services.outcomes import adoptions, results
from app.services.ranking import boards
from app.services.referee import Referee
from app.settings import Settings, SettingsError
from app.store import ranking_queries
from app.store.database import Database, StoreError
from app.store.schema import migrate
from app.store.tables import Json
from app.web.site import add_site
from retrieval.documents import SourceStore
from retrieval.encoder import load_encoder
from retrieval.retriever import Retriever
from subjects.bundled import bundled_subjects
from subjects.catalog import CatalogError, name_key, read_catalog
from subjects.subject import Subject

# Each of these reads as one line that names the cure.
STARTUP_ERRORS = (SettingsError, CatalogError, ModelError, StoreError)

log = logging.getLogger("q20")


def create_app(
    settings: Settings, clock: Clock = system_clock, backend: Backend | None = None
) -> FastAPI:
    subjects, endpoints = practice_subjects(settings), settings.endpoints()
    db = open_database(settings, clock)
    retriever = Retriever(settings.retrieval(), records.DatabaseSourceStore(db), clock)
    oracle = _oracle(settings, retriever, clock, backend)
    with db.transaction() as tx:
        oracle_id = records.save_oracle(tx, describe(oracle, settings))
        waiting = adoptions.settle_waits(tx, oracle_id, clock())
    for cure in adoptions.cures(waiting):
        log.warning("%s", cure)

    share = settings.agent_budget_share if settings.rate_limits else 1
    budget = Budget(db, clock, settings.budget_usd if endpoints else None, share)
    queue = FairQueue(_capacity(settings))
    max_age = settings.retrieval().snapshot_max_age
    referee = Referee(
        db=db,
        clock=clock,
        oracle_id=oracle_id,
        adjudicator=Adjudicator(
            db, clock, oracle, oracle_id, budget, queue, max_age, is_free=not endpoints
        ),
        gatherer=Gatherer(db, clock, retriever),
        admission=Admission(db, clock, settings.ensure_admin_key(), settings.rate_limits),
        practice={name_key(subject.name): subject for subject in subjects},
        registration_open=settings.registration == "open",
    )
    boards.begin_gathering(referee, bundled_too=settings.contact is not None)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with AsyncExitStack() as closing:  # unwinds from the bottom up
            closing.callback(db.close)
            closing.push_async_callback(retriever.aclose)
            closing.push_async_callback(oracle.aclose)
            closing.push_async_callback(referee.drain)
            for chore in (referee.keep_house(), referee.gatherer.run()):
                closing.push_async_callback(_stop, asyncio.create_task(chore))
            yield

    app = create_api(referee, lifespan, settings.trusted_proxies, bool(settings.public))
    add_site(app, settings.repository_url)
    app.router.routes.append(McpDoor(referee).route)
    app.router.routes += openenv.router.routes
    return app


async def _stop(task: asyncio.Task[None]) -> None:
    task.cancel()
    await asyncio.wait([task])


def describe(oracle: Oracle, settings: Settings) -> Json:
    """All that decides a ruling. Its hash is the oracle id."""
    return {
        "models": dict(oracle.models),
        "prompts": dict(oracle.prompts),
        "sources": sorted(settings.sources),
        "embedded": not settings.endpoints(),
    }


def open_database(settings: Settings, clock: Clock = system_clock) -> Database:
    """Migrated, and with the default boards and a signing key."""
    db = Database(settings.database())
    migrate(db)
    with db.transaction() as tx:
        signing.install_key(tx)
        boards.install_defaults(tx, clock())
        results.sum_up_again(tx, ranking_queries.unsummed_runs(tx))
    return db


def practice_subjects(settings: Settings) -> list[Subject]:
    """The bundled ones, and the operator's, which replace any of the same name."""
    extra = read_catalog(settings.subjects) if settings.subjects else []
    return list({name_key(each.name): each for each in (*bundled_subjects(), *extra)}.values())


@asynccontextmanager
async def open_oracle(settings: Settings) -> AsyncIterator[Oracle]:
    """The configured oracle alone, with no database and so no stored rulings."""
    async with AsyncExitStack() as closing:
        retriever = Retriever(settings.retrieval(), SourceStore(), system_clock)
        closing.push_async_callback(retriever.aclose)
        oracle = _oracle(settings, retriever, system_clock)
        closing.push_async_callback(oracle.aclose)
        yield oracle


def _oracle(
    settings: Settings, retriever: Retriever, clock: Clock, backend: Backend | None = None
) -> Oracle:
    backend, encoder = backend or _backend(settings), None
    try:
        encoder = load_encoder(settings.cache_dir)
    except ModelError as error:
        log.warning("Passages will be ranked by words alone: %s", error)
    return Oracle(backend, retriever, clock, encoder)


def _backend(settings: Settings) -> Backend:
    if endpoints := settings.endpoints():
        return ChatBackend(endpoints, _capacity(settings).at_once, settings.prompt_tokens)

    from app.oracle.embedded.backend import EmbeddedBackend
    from app.oracle.embedded.models import load_models

    return EmbeddedBackend(load_models(settings.cache_dir))


def _capacity(settings: Settings) -> Capacity:
    usual = CHAT_CAPACITY if settings.endpoints() else EMBEDDED_CAPACITY
    queue = usual.queue if settings.model_queue is None else settings.model_queue
    at_once = settings.model_concurrency or usual.at_once
    return Capacity(at_once, queue, at_once if settings.endpoints() else usual.each)
