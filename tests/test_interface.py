"""Every route, field, tool, command, flag and setting of a release is still there.

`python -m tests.test_interface NAME` saves today's as a release's. Those saved are never rewritten.
"""

import asyncio
import sys
import tempfile
from pathlib import Path

import pytest
import typer
from mcp import Client
from pydantic import BaseModel

from app.cli.main import cli
from app.settings import Settings
from tests import fake_chat
from tests.referee import ok, serving, settings_for

RELEASES = Path(__file__).with_name("released")


def fields(schema, definitions, path, within=()):
    """Each field's path, and each value that it names, however deeply it is nested."""
    if reference := schema.get("$ref"):
        if reference not in within:
            target = definitions[reference.rpartition("/")[2]]
            yield from fields(target, definitions, path, (*within, reference))
        return
    for value in schema.get("enum", []):
        yield f"{path} = {value}"
    for name, inner in schema.get("properties", {}).items():
        yield f"{path}.{name}"
        yield from fields(inner, definitions, f"{path}.{name}", within)
    for inner in [
        *schema.get("anyOf", []),
        schema.get("items"),
        schema.get("additionalProperties"),
    ]:
        if isinstance(inner, dict):
            yield from fields(inner, definitions, path, within)


def routes(api):
    document = ok(api.get("/openapi.json"))
    schemas = document["components"]["schemas"]
    for name, schema in schemas.items():
        yield from fields(
            schema, schemas, f"schema {name}", [f"#/components/schemas/{n}" for n in schemas]
        )
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            route = f"{method.upper()} {path}"
            yield f"{route} is {operation['operationId']}"
            for parameter in operation.get("parameters", []):
                yield f"{route} ?{parameter['name']}"
                yield from fields(parameter["schema"], schemas, f"{route} ?{parameter['name']}")
            replies = {k: v for k, v in operation["responses"].items() if k.startswith("2")}
            for part, body in {"takes": operation.get("requestBody", {}), **replies}.items():
                for media, content in body.get("content", {}).items():
                    yield f"{route} {part} {media}"
                    schema = content.get("schema", {})
                    for option in schema.get("anyOf", [schema]):
                        if "$ref" in option:
                            yield f"{route} {part} {option['$ref'].rpartition('/')[2]}"


async def tools(api):
    async with Client(f"{api.url}/mcp") as client:
        listed = (await client.list_tools()).tools
    return [
        name
        for tool in listed
        for side, schema in {"takes": tool.input_schema, "gives": tool.output_schema or {}}.items()
        for name in fields(schema, schema.get("$defs", {}), f"tool {tool.name} {side}")
    ] + [f"tool {tool.name}" for tool in listed]


def commands(command, path="q20"):
    yield path
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    yield from (f"{path} argument {place}" for place, _ in enumerate(arguments, 1))
    for option in (each for each in command.params if each not in arguments):
        yield from (f"{path} {flag}" for flag in option.opts + option.secondary_opts)
        if option.envvar:
            yield f"{path} reads {option.envvar}"
    for name, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, f"{path} {name}")


def settings(model=Settings, prefix="Q20"):
    for name, field in model.model_fields.items():
        if isinstance(field.default, BaseModel):
            yield from settings(type(field.default), f"{prefix}_{name.upper()}")
        else:
            yield f"{prefix}_{name.upper()}"


def interface(api):
    every_command = commands(typer.main.get_command(cli))
    return {*routes(api), *asyncio.run(tools(api)), *every_command, *settings()}


@pytest.mark.parametrize("file", sorted(RELEASES.glob("*.txt")), ids=lambda file: file.stem)
def test_nothing_that_was_released_is_gone(file, api):
    released = set(file.read_text().splitlines())
    assert released
    assert sorted(released - interface(api)) == []


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as folder,
        fake_chat.FakeChat(fake_chat.referee()) as model,
        serving(settings_for(folder, model)) as server,
        (RELEASES / f"{sys.argv[1]}.txt").open("x") as out,
    ):
        print(*sorted(interface(server)), sep="\n", file=out)
