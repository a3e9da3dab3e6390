"""The client's public names are released. One may be added; none may go.

`python -m tests.client.test_names VERSION` saves today's as a release's.
"""

import inspect
import sys
from pathlib import Path

import pytest

import q20_client
from q20_client import views

RELEASES = Path(__file__).with_name("released")


def public_names():
    for name in q20_client.__all__:
        yield from _described(name, getattr(q20_client, name))
    for name, view in vars(views).items():
        if inspect.isclass(view) and issubclass(view, views.View) and "[" not in name:
            yield from (f"views.{name}.{field}" for field in view.model_fields)
            yield from (
                f"views.{name}.{m}" for m in ("after", "category", "body") if m in vars(view)
            )


def _described(name, thing):
    """Also each parameter, with its place if it can be given by place."""
    yield name
    for place, parameter in enumerate(inspect.signature(thing).parameters.values()):
        by_name = parameter.kind in (parameter.KEYWORD_ONLY, parameter.VAR_KEYWORD)
        if parameter.name != "self":
            yield f"{name}({parameter.name})" if by_name else f"{name}({place}: {parameter.name})"
    if inspect.isclass(thing):
        for member, method in inspect.getmembers(thing, inspect.isfunction):
            if not member.startswith("_"):
                yield from _described(f"{name}.{member}", method)


@pytest.mark.parametrize("file", sorted(RELEASES.iterdir()), ids=lambda file: file.stem)
def test_no_public_name_has_gone(file):
    assert set(file.read_text().splitlines()) - set(public_names()) == set()


@pytest.mark.parametrize("name", ["Client", "Env"])
def test_the_sync_and_async_forms_take_the_same_calls(name):
    def calls(form):
        return {each.removeprefix(form) for each in _described(form, getattr(q20_client, form))}

    assert calls(name) == calls(f"Async{name}")


if __name__ == "__main__":
    with (RELEASES / f"{sys.argv[1]}.txt").open("x") as out:
        print(*sorted(set(public_names())), sep="\n", file=out)
