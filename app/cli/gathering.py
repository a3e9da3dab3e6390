"""`q20 admin gather`: starts or resumes a board's gathering, and follows it."""

import time
from typing import Any

import typer

from app.cli.admin_api import AdminApi
from app.cli.output import fail, show

ROUTE = "/v1/boards/{}/gather"
POLL_SECONDS = 1
# With no subject gathered in this many polls, while some have failed, waiting is of little use.
STALLED_POLLS = 180


def follow(api: AdminApi, board: str, skip_unreachable: bool) -> None:
    report = api.call("POST", ROUTE, board, body={"skip_unreachable": skip_unreachable})
    if report["pages"] == "off":
        typer.echo("There is nothing to gather: Q20_SOURCES names no source of pages.", err=True)
    told, gathered, idle_polls = "", -1, 0
    while report["pages"] == "gathering":
        if (progress := _progress(report)) != told:
            typer.echo(told := progress, err=True)
        idle_polls = idle_polls + 1 if report["subjects_gathered"] == gathered else 0
        gathered = report["subjects_gathered"]
        if report["failures"] and idle_polls > STALLED_POLLS and not skip_unreachable:
            fail(
                "gathering has stalled, though the referee keeps trying: mend the cause above and "
                "run this again, or add --skip-unreachable"
            )
        time.sleep(POLL_SECONDS)
        report = api.call("GET", ROUTE, board)
    show(report)


def _progress(report: dict[str, Any]) -> str:
    failures = (f"; for {count}, {why}" for why, count in report["failures"].items())
    counts = f"{report['subjects_gathered']} of {report['subject_count']} subjects gathered"
    return counts + "".join(failures)
