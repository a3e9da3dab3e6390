"""Practice: the subjects that it offers, and opening a round on one."""

import secrets
from bisect import bisect_right

from pydantic import BaseModel, Field, field_validator

from app.game.editions import DEFAULT_EDITION, EDITIONS
from app.services.errors import Invalid, NotFound, RateLimited
from app.services.fields import Line, Request
from app.services.limits import IDLE_EXPIRY, MAX_OPEN_PRACTICE
from app.services.paging import Page, Window
from app.services.play import finding, sessions
from app.services.play.sessions import SessionView
from app.services.records import SubjectView, save_subjects
from app.services.referee import Referee
from app.store import play_queries
from app.store.tables import Agent
from subjects.catalog import name_key
from subjects.pools import ANYTHING, POOLS, UNCATEGORISED, Pool, Split, pool_named
from subjects.subject import Subject


class Selection(Request):
    pool: Line | None = Field(default=None, examples=list(POOLS))
    split: Split | None = None
    category: Line | None = Field(default=None, description="GET /v1/pools lists them.")

    @field_validator("category")
    @classmethod
    def _anything_narrows_nothing(cls, category: str | None) -> str | None:
        return None if category == ANYTHING else category


class NewSession(Selection):
    edition: Line = Field(default=DEFAULT_EDITION, examples=list(EDITIONS))
    subject: Line | None = Field(
        default=None,
        description="A practice or pool subject's name; else a random one.",
        examples=["Mario"],
    )
    seed: int | None = Field(default=None, description="Deals one subject of a pool, always.")
    spelling: bool = Field(default=True, description="If false, such questions get UNKNOWN.")
    round: int = Field(default=1, ge=1, le=1_000_000, description="Picks the variation token.")


class PoolView(BaseModel):
    id: str
    subjects: int
    tells_category: bool = Field(
        description="If false, a round's category is `anything`, unless its session asks for one."
    )
    splits: dict[str, int]
    categories: dict[str, int]


def open_session(referee: Referee, agent: Agent, new: NewSession) -> SessionView:
    edition, subject = sessions.edition_named(new.edition), _choose(referee, new)
    with referee.writing() as tx:
        now = referee.clock()
        if referee.admission.limiter.enabled:
            tx.one(Agent, id=agent.id, lock=True)
            expiries = play_queries.open_practice(tx, agent.id, now)
            if len(expiries) >= MAX_OPEN_PRACTICE:
                raise RateLimited(
                    "too_many_sessions",
                    f"An agent may have {MAX_OPEN_PRACTICE} practice sessions open. Resign one.",
                    (min(expiries) - now).total_seconds(),
                )
        save_subjects(tx, [subject])
        session = sessions.create(
            tx,
            subject,
            edition,
            new.round,
            agent_id=agent.id,
            oracle_id=referee.oracle_id,
            spelling=new.spelling,
            tells_category=_tells_category(new, subject),
            now=now,
            expires_at=now + IDLE_EXPIRY,
        )
        return sessions.view(tx, session)


def listing(
    referee: Referee, chosen: Selection, window: Window, words: str = ""
) -> Page[SubjectView]:
    """The referee's own subjects, whole; or a page of a pool's, by name."""
    pool = _pool(chosen)
    if pool is None:
        own = finding.search(referee.practice.values(), words)
        return Page(items=[listed(subject, words) for subject in own])
    subjects = finding.search(pool.members(chosen.split, chosen.category), words)
    start = bisect_right(subjects, _name_in(window.cursor), key=lambda each: name_key(each.name))
    shown = subjects[start : start + window.limit]
    items = [listed(subject, words, pool.split_of(subject)) for subject in shown]
    more = start + window.limit < len(subjects)
    cursor = name_key(shown[-1].name).encode().hex() if more else None
    return Page(items=items, next=cursor, total=len(subjects))


def listed(subject: Subject, words: str, split: Split | None = None) -> SubjectView:
    """A subject that a search for `words` has found."""
    view = SubjectView.of(subject, split)
    view.matched_alias = finding.matched_alias(subject, words)
    return view


def pools() -> Page[PoolView]:
    return Page(
        items=[
            PoolView(
                id=pool.name,
                subjects=len(pool.members()),
                tells_category=pool.name not in UNCATEGORISED,
                splits={"train": len(pool.members("train")), "test": len(pool.members("test"))},
                categories={name: len(pool.members(None, name)) for name in pool.categories},
            )
            for pool in map(pool_named, POOLS)
        ]
    )


def subjects_named(referee: Referee, name: str) -> list[Subject]:
    """The referee's own comes before a pool's of the same name."""
    pooled = (pool_named(pool).named(name) for pool in POOLS)
    return list(filter(None, [referee.practice.get(name_key(name)), *pooled]))


def subject_named(referee: Referee, name: str) -> Subject | None:
    return next(iter(subjects_named(referee, name)), None)


def _choose(referee: Referee, new: NewSession) -> Subject:
    pool = _pool(new)
    if new.seed is not None and (new.subject or not pool):
        raise Invalid("seed: it deals from a pool, so send `pool`, and no `subject`")
    if new.subject:
        subject = pool.named(new.subject) if pool else subject_named(referee, new.subject)
        if subject is None or (pool and subject not in pool.members(new.split, new.category)):
            raise NotFound("subject", "GET /v1/subjects lists those that can be practised.")
        return subject
    if pool is None:
        return secrets.choice(list(referee.practice.values()))
    seed = secrets.randbits(64) if new.seed is None else new.seed
    return pool.deal(seed, new.split, new.category)


def _tells_category(new: NewSession, subject: Subject) -> bool:
    """Practice on a pool is played as its board is, unless it asks for a category."""
    untold = (pool_named(pool).named(subject.name) for pool in UNCATEGORISED)
    return bool(new.category) or subject not in untold


def _pool(chosen: Selection) -> Pool | None:
    if chosen.pool is None:
        if chosen.split or chosen.category:
            raise Invalid(f"split and category narrow a pool: add pool={POOLS[0]}")
        return None
    if chosen.pool not in POOLS:
        raise Invalid(f"pool: choose {' or '.join(POOLS)}", "unknown_pool")
    pool = pool_named(chosen.pool)
    if chosen.category and chosen.category not in pool.categories:
        raise Invalid(f"category: choose one of {', '.join(pool.categories)}", "unknown_category")
    return pool


def _name_in(cursor: str | None) -> str:
    try:
        return bytes.fromhex(cursor or "").decode()
    except ValueError:
        raise Invalid("cursor: send the `next` of an earlier page, unchanged") from None
