"""`q20 doctor`."""

import typer

from app.cli.output import fail


def doctor() -> None:
    """Check the settings, database, model and sources, and say what to fix. Exits 1 on a failure.

    It leaves the database as it is. It makes a small call to each model and each source.
    """
    import asyncio

    from app.cli.checkup import examine

    async def report() -> list[str]:
        failed = []
        async for finding in examine():
            typer.echo(finding.line())
            if finding.level == "FAIL":
                failed.append(finding.part)
        return failed

    if failed := asyncio.run(report()):
        fail(f"to fix: {', '.join(dict.fromkeys(failed))}")
