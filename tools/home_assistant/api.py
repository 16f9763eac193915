"""A fresh Home Assistant, through the HTTP and WebSocket calls that its own front end makes."""

import asyncio
import itertools
import secrets
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import aiohttp

from pocketsv.arrays import Floats
from tools import serving

URL = "http://127.0.0.1:8123"
_PATIENCE_SECONDS = 600


async def until(what: str, probe: Callable[[], Awaitable[Any]]) -> Any:
    """The probe's first answer that is true."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with suppress(aiohttp.ClientError):
            if answer := await probe():
                return answer
        await asyncio.sleep(0.3)
    raise SystemExit(f"FAILED: gave up waiting for {what}")


class Api:
    def __init__(self, session: Any) -> None:
        self._session, self._token = session, ""
        self._ids = itertools.count(1)

    async def onboard(self) -> None:
        await until("Home Assistant to start", lambda: self.http("/api/onboarding"))
        user = {"name": "Ada", "username": "ada", "password": secrets.token_hex(), "language": "en"}
        made = await self.http("/api/onboarding/users", {**user, "client_id": URL})
        grant = {"grant_type": "authorization_code", "code": made["auth_code"], "client_id": URL}
        async with self._session.post(f"{URL}/auth/token", data=grant) as response:
            self._token = (await response.json())["access_token"]

        async def is_running() -> bool:
            return bool((await self.http("/api/config"))["state"] == "RUNNING")

        await until("Home Assistant to run", is_running)

    async def http(self, path: str, posted: object = None) -> Any:
        method = "GET" if posted is None else "POST"
        headers = {"Authorization": f"Bearer {self._token}"} if self._token else {}
        async with self._session.request(method, URL + path, json=posted, headers=headers) as reply:
            if not reply.ok:
                raise aiohttp.ClientError(f"{path}: {reply.status} {await reply.text()}")
            return await reply.json()

    async def state(self, entity: str, other_than: str = "unavailable") -> Any:
        async def probe() -> Any:
            state = await self.http(f"/api/states/{entity}")
            return state["state"] != other_than and state

        return await until(f"{entity} to be other than {other_than}", probe)

    async def call(self, command: str, **fields: object) -> Any:
        socket, result = await self._start(command, fields)
        await socket.close()
        return result

    async def run(self, pipeline: str, start: str, end: str) -> "Run":
        fields = {"start_stage": start, "end_stage": end, "pipeline": pipeline}
        audio = {"sample_rate": serving.RATE, **({"timeout": 0} if start == "wake_word" else {})}
        socket, _ = await self._start("assist_pipeline/run", {**fields, "input": audio})
        started = (await socket.receive_json())["event"]["data"]
        return Run(socket, started["runner_data"]["stt_binary_handler_id"])

    async def _start(self, command: str, fields: dict[str, Any]) -> tuple[Any, Any]:
        socket = await self._session.ws_connect(f"{URL}/api/websocket")
        await socket.receive_json()
        await socket.send_json({"type": "auth", "access_token": self._token})
        await socket.receive_json()
        await socket.send_json({"id": next(self._ids), "type": command, **fields})
        if not (answer := await socket.receive_json())["success"]:
            raise SystemExit(f"FAILED: {command}: {answer['error']}")
        return socket, answer["result"]


class Run:
    """A run of a pipeline, fed as a satellite feeds it."""

    def __init__(self, socket: Any, handler: int) -> None:
        self._socket, self._prefix = socket, bytes([handler])

    async def hear(self, samples: Floats) -> None:
        for chunk in serving.chunks(samples, 100):
            await self._socket.send_bytes(self._prefix + chunk.audio)
            await asyncio.sleep(0.1)

    async def finish(self) -> dict[str, Any]:
        """The data of its events, by type."""
        await self._socket.send_bytes(self._prefix)
        events: dict[str, Any] = {}
        while not events.keys() & {"run-end", "error"}:
            event = (await self._socket.receive_json(timeout=_PATIENCE_SECONDS))["event"]
            events[event["type"]] = event["data"]
        await self._socket.close()
        return events
