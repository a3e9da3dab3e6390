"""Adds the website to the application."""

from fastapi import FastAPI

from app.services.referee import Referee
from app.web import audits, files, ranking


def add_site(app: FastAPI, referee: Referee) -> None:
    app.state.referee = referee
    for router in (ranking.router, audits.router, files.router):
        app.include_router(router, include_in_schema=False)
