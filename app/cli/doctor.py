"""`q20 doctor`."""

from app.cli.output import fail


def doctor() -> None:
    """Check the settings, database, model and sources, and say what to fix. Exits 1 on a failure.

    It leaves the database as it is. It makes a small call to each model and each source.
    """
    import asyncio

    from app.cli.checkup import examine

    if failed := asyncio.run(examine()):
        fail(f"to fix: {', '.join(dict.fromkeys(failed))}")
