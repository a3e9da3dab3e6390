"""Pages for practice: playing a round, and the subjects that it can hide."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import chain
from typing import Annotated

from fastapi import Query, Request, Response

from app.game.editions import EDITIONS
from app.services.audit import oracles
from app.services.errors import NotFound
from app.services.limits import IDLE_EXPIRY, MAX_SEARCH_LENGTH
from app.services.play import finding, practice, rules
from app.services.records import SubjectView
from app.services.referee import Referee
from app.web.rendering import render
from app.web.routing import Admitted, Skip, new_router
from subjects.pools import POOLS, pool_named
from subjects.subject import Subject

OWN = "own"  # the referee's own subjects, which pages offer beside the pools
SUBJECTS_A_PAGE = 48
SUBJECTS_A_PREVIEW = 12  # of each list, where all the lists are shown
SUGGESTIONS = 3

Search = Annotated[str, Query(max_length=MAX_SEARCH_LENGTH)]

router = new_router()


@dataclass(frozen=True)
class Shelf:
    """What a search found in one list of subjects, and the part of that which is shown."""

    id: str
    total: int
    shown: Sequence[SubjectView]


@dataclass(frozen=True)
class Chosen:
    name: str
    list: str


@router.get("/play")
def play_page(request: Request, referee: Admitted, subject: Search = "") -> Response:
    """A subject that is asked for is checked here, before any round is given up for it."""
    subject = subject.strip()
    chosen = _chosen(referee, subject)
    return render(
        request,
        "play.html",
        editions=[rules.edition(edition_id) for edition_id in EDITIONS],
        subject=subject,
        chosen=chosen,
        similar=_similar(referee, subject) if subject and not chosen else [],
        idle_minutes=IDLE_EXPIRY // timedelta(minutes=1),
        own_subjects=len(referee.practice),
        pools=practice.pools().items,
        oracle=oracles.read(referee, referee.oracle_id),
    )


@router.get("/subjects")
def subjects_page(
    request: Request,
    referee: Admitted,
    q: Search = "",
    category: Search = "",
    pool: Search = "",
    skip: Skip = 0,
) -> Response:
    """The start of every list; or, with `pool`, a page of one."""
    lists = _lists(referee)
    categories = sorted({each.category for subjects in lists.values() for each in subjects})
    if category and category not in categories:
        raise NotFound("category")
    if pool and pool not in lists:
        raise NotFound("pool")

    page = slice(skip, skip + SUBJECTS_A_PAGE) if pool else slice(SUBJECTS_A_PREVIEW)
    shelves = []
    for name in [pool] if pool else lists:
        found = [each for each in finding.search(lists[name], q) if category in ("", each.category)]
        shelves.append(Shelf(name, len(found), [practice.listed(each, q) for each in found[page]]))
    return render(
        request,
        "subjects.html",
        shelves=shelves,
        lists=list(lists),
        categories=categories,
        q=q,
        category=category,
        pool=pool,
        skip=page.start or 0,
    )


def _chosen(referee: Referee, name: str) -> Chosen | None:
    subject = practice.subject_named(referee, name)
    if subject is None:
        return None
    pools = (pool for pool in POOLS if pool_named(pool).named(name) is subject)
    return Chosen(subject.name, next(pools, OWN))


def _similar(referee: Referee, typed: str) -> list[str]:
    found = finding.search(chain(*_lists(referee).values()), typed)
    return sorted({each.name for each in found}, key=lambda name: (len(name), name))[:SUGGESTIONS]


def _lists(referee: Referee) -> dict[str, Sequence[Subject]]:
    pools = {name: pool_named(name).members() for name in POOLS}
    return pools | {OWN: list(referee.practice.values())}
