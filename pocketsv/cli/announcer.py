"""Prints `listen`'s events, and starts the user's commands for them."""

import json
import os
import subprocess
import sys
import time
from typing import Any

from pocketsv.cli import output

_FIELDS = (
    "event",
    "time",
    "audio_seconds",
    "name",
    "reason",
    "score",
    "threshold",
    "retry_after",
    "message",
)
_MOST_RUNNING = 32  # of each command


class Announcer:
    def __init__(self, on_accept: str | None, on_event: str | None) -> None:
        self._on_accept, self._on_event = on_accept, on_event
        self._running: dict[str, list[subprocess.Popen[bytes]]] = {
            "--on-accept": [],
            "--on-event": [],
        }

    def announce(self, fields: dict[str, Any]) -> None:
        fields = {**fields, "time": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())}
        event = {key: fields.get(key) for key in _FIELDS}
        output.emit(event)
        # The event travels in variables, so no name can become part of a command.
        variables = {f"POCKETSV_{k.upper()}": "" if v is None else str(v) for k, v in event.items()}
        environment = {**os.environ, **variables, "POCKETSV_JSON": json.dumps(event)}
        if self._on_accept and event["event"] == "accepted":
            self._start("--on-accept", self._on_accept, environment)
        if self._on_event:
            self._start("--on-event", self._on_event, environment)

    def reap(self) -> None:
        for option, running in self._running.items():
            for process in [process for process in running if process.poll() is not None]:
                running.remove(process)
                if process.returncode:
                    output.note(
                        f"pocketsv: the {option} command ended with status {process.returncode}"
                    )

    def _start(self, option: str, command: str, environment: dict[str, str]) -> None:
        self.reap()
        running = self._running[option]
        if len(running) == _MOST_RUNNING:
            output.note(
                f"pocketsv: {_MOST_RUNNING} {option} commands are still running, so this one"
                " is skipped"
            )
            return
        try:
            running.append(
                subprocess.Popen(
                    command,
                    shell=True,
                    env=environment,
                    stdin=subprocess.DEVNULL,
                    stdout=sys.stderr,
                    stderr=sys.stderr,
                )
            )
        except OSError as error:
            output.note(f"pocketsv: the {option} command could not start ({error.strerror})")
