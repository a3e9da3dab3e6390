"""The routes under `/openenv`: the schema, and the WebSocket on which rounds are played."""

import asyncio
import secrets
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

from fastapi import APIRouter, WebSocket, WebSocketDisconnect
from pydantic import ValidationError

from app.logs import request_id
from app.openenv.messages import Command, Json, Move, Observation, State
from app.openenv.player import Player
from app.services import accounts
from app.services.errors import Invalid, Refusal, field_error, refusal_for
from app.services.limits import IDLE_EXPIRY, Activity
from app.services.referee import Referee
from app.store.tables import Agent

Result = TypeVar("Result")

PATIENCE_SECONDS = 40  # OpenEnv's client waits 60 s for a reply, and never sends a message again
FIRST_RESET_SECONDS = 60

router = APIRouter(prefix="/openenv", include_in_schema=False)


@router.get("/schema")
async def read_schema() -> Json:
    return {
        "action": Move.model_json_schema(),
        "observation": Observation.model_json_schema(),
        "state": State.model_json_schema(),
    }


@router.websocket("/ws")
async def play(socket: WebSocket) -> None:
    request_id.set(secrets.token_hex(8))
    await socket.accept()  # even to refuse: the client shows a message's cause, not a handshake's
    with suppress(WebSocketDisconnect):
        try:
            agent = await _patiently(partial(_admit, socket, "turns"))
        except Exception as error:
            await socket.send_json(_failure(error))
        else:
            await _converse(socket, Player(socket.app.state.referee, agent, _own_url(socket)))
        await socket.close()


async def _converse(socket: WebSocket, player: Player) -> None:
    try:
        while True:
            seconds = IDLE_EXPIRY.total_seconds() if player.round else FIRST_RESET_SECONDS
            try:
                message = await asyncio.wait_for(socket.receive(), seconds)
            except TimeoutError:
                return
            if message["type"] == "websocket.disconnect":
                raise WebSocketDisconnect
            text = message.get("text") or message.get("bytes") or ""
            try:
                answer = await _patiently(partial(_answer, socket, player, text))
            except Exception as error:
                answer = _failure(error)
            if answer is None:
                return
            await socket.send_json(answer)
    finally:
        await player.leave()


async def _answer(socket: WebSocket, player: Player, text: str | bytes) -> Json | None:
    """None to close. Each message shares the allowance of the HTTP route that it stands for."""
    try:
        command = Command.model_validate_json(text)
    except ValidationError:
        await _admit(socket, "turns")  # a failed attempt counts too
        raise
    if command.type == "close":
        return None
    await _admit(socket, "sessions" if command.type == "reset" else "turns")
    if command.type == "state":
        return {"type": "state", "data": player.state().model_dump()}
    act = player.reset if command.type == "reset" else player.step
    return {"type": "observation", "data": await act(command.data)}


async def _admit(socket: WebSocket, activity: Activity) -> Agent:
    referee: Referee = socket.app.state.referee
    authorization = socket.headers.get("authorization")
    address = socket.client.host if socket.client else ""
    caller = await referee.admission.admit(authorization, address, activity)
    return caller.agent if authorization else await accounts.guest(referee, address)


async def _patiently(attempt: Callable[[], Awaitable[Result]]) -> Result:
    """Waits out a short outage or a rate limit, as `Env` does for itself."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            return await attempt()
        except Refusal as refusal:
            if not refusal.retry_after or time.monotonic() + refusal.retry_after > deadline:
                raise
            await asyncio.sleep(refusal.retry_after)


def _failure(error: Exception) -> Json:
    """An error, and never an observation, so that an outage can't become a reward."""
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        error = Invalid(field_error(first["loc"] or ["message"], first["msg"]))
    refusal = refusal_for(error)
    why = {"code": refusal.code, "message": refusal.detail, "retry_after": refusal.retry_after}
    return {"type": "error", "data": why}


def _own_url(socket: WebSocket) -> str:
    scheme = "https" if socket.url.is_secure else "http"
    return str(socket.base_url.replace(scheme=scheme)).rstrip("/")
