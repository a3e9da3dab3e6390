"""What evidence a board's rounds get, and the operator's hand in gathering it."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from app.services.fields import Request
from app.services.gatherer import Gatherer
from app.store import gathering_queries
from app.store.tables import Board
from app.store.transaction import Transaction

Pages = Literal["off", "not_gathered", "gathering", "gathered"]


class Resumption(Request):
    skip_unreachable: bool = Field(
        default=False, description="Finishes without the pages that can't be fetched, for good."
    )


class Evidence(BaseModel):
    """What a run gets that starts now. It keeps that to its end."""

    dossiers: bool = Field(description="Whether every subject has a dossier that the oracle reads.")
    pages: Pages = Field(
        description="Runs get the subjects' own pages once all are gathered. `off` means that no "
        "source of such pages is set."
    )
    page_sources: list[str]
    search_engines: list[str] = Field(description="Asked where the rest is silent.")
    subjects_gathered: int
    subjects_unreachable: int = Field(description="Those for which a source has failed.")
    gathered_at: datetime | None
    playable: bool = Field(description="False while starting a run answers 503 `gathering`.")


class GatheringReport(Evidence):
    subject_count: int
    failures: dict[str, int] = Field(description="What went wrong, and for how many subjects.")
    missing: dict[str, int] = Field(
        default={}, description="Why a source gave no page, such as a 404, and for how many."
    )


def report(tx: Transaction, gatherer: Gatherer, board: Board) -> GatheringReport:
    """For the operator."""
    whole = _progress(tx, gatherer, board)
    if gathering := gatherer.gathering_of(tx, board):
        whole.missing = gathering_queries.missing(tx, gathering)
    return whole


def _progress(tx: Transaction, gatherer: Gatherer, board: Board) -> GatheringReport:
    gathering, retriever = gatherer.gathering_of(tx, board), gatherer.retriever
    tried, failures = gathering_queries.progress(tx, gathering) if gathering else (0, {})
    finished_at = gathering.finished_at if gathering else None
    pages: Pages
    if gathering:
        pages = "gathered" if finished_at else "gathering"
    else:
        pages = "not_gathered" if retriever.page_sources else "off"
    return GatheringReport(
        dossiers=gatherer.has_dossiers(board),
        pages=pages,
        page_sources=retriever.page_sources,
        search_engines=retriever.engines,
        subjects_gathered=tried - sum(failures.values()),
        subjects_unreachable=sum(failures.values()),
        gathered_at=finished_at,
        playable=finished_at is not None or not gatherer.must_wait(board),
        subject_count=sum(board.categories.values()),
        failures=failures,
    )


def public(tx: Transaction, gatherer: Gatherer, board: Board) -> Evidence:
    """Without the failures, whose wording is for the operator."""
    return Evidence.model_validate(_progress(tx, gatherer, board).model_dump())
