"""Prints the events of `listen` and `serve`, publishes them, and starts the user's commands."""

import json
import os
import subprocess
import sys
import time
from argparse import Namespace
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pocketsv.cli import event_lines, extras
from pocketsv.device import service
from pocketsv.errors import UsageError

if TYPE_CHECKING:
    from pocketsv.server.mqtt import Publisher

_FIELDS = (
    "event",
    "time",
    "audio_seconds",
    "start_seconds",
    "end_seconds",
    "name",
    "phrase",
    "reason",
    "score",
    "threshold",
    "retry_after",
    "message",
)
_MOST_RUNNING = 32  # of each command


class Announcer:
    def __init__(
        self,
        on_accept: str | None,
        on_event: str | None,
        mqtt: "Publisher | None" = None,
        more_fields: Sequence[str] = (),
    ) -> None:
        self._mqtt, self._fields = mqtt, (*_FIELDS, *more_fields)
        self._on_accept, self._on_event = on_accept or None, on_event or None
        self._lines = event_lines.EventLines()
        self._running: dict[str, list[subprocess.Popen[bytes]]] = {
            "--on-accept": [],
            "--on-event": [],
        }

    def announce(self, fields: dict[str, Any]) -> bool:
        """Whether it was acted on at once: by its own command if it has one, else by anything."""
        fields = {**fields, "time": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())}
        event = {key: fields.get(key) for key in self._fields}
        # The event travels in variables, so no name can become part of a command.
        variables = {f"POCKETSV_{k.upper()}": "" if v is None else str(v) for k, v in event.items()}
        environment = {**os.environ, **variables, "POCKETSV_JSON": json.dumps(event)}
        opens = self._on_accept if event["event"] == "accepted" else None
        opened = opens is not None and self._start("--on-accept", opens, environment)
        told = self._on_event is not None and self._start("--on-event", self._on_event, environment)
        published = self._mqtt is not None and self._mqtt.publish(event)
        printed = self._lines.print(event)
        if event["event"] == "ready":
            service.notify_ready()
        return opened or published if opens else told or published or printed

    @property
    def is_unheard(self) -> bool:
        """Nothing can act on an event, now or later."""
        return self._lines.closed and not (self._on_accept or self._on_event or self._mqtt)

    def finish(self) -> None:
        if self._mqtt:
            self._mqtt.finish()
        self._lines.catch_up(wait=True)

    def catch_up(self) -> None:
        self._lines.catch_up()
        self._reap()

    def _reap(self) -> None:
        for option, running in self._running.items():
            for process in [process for process in running if process.poll() is not None]:
                running.remove(process)
                if process.returncode:
                    event_lines.warn(f"the {option} command ended with status {process.returncode}")

    def _start(self, option: str, command: str, environment: dict[str, str]) -> bool:
        self._reap()
        running = self._running[option]
        if len(running) == _MOST_RUNNING:
            event_lines.warn(
                f"{_MOST_RUNNING} {option} commands are still running, so this one is skipped"
            )
            return False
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
            event_lines.warn(f"the {option} command could not start ({error.strerror})")
            return False
        return True


def for_options(args: Namespace, source: str, more_fields: Sequence[str] = ()) -> Announcer:
    """`source` tells this process from others, in Home Assistant."""
    mqtt = None
    if args.mqtt is not None:
        with extras.needing_serve():
            from pocketsv.server.mqtt import Publisher

        mqtt = Publisher(args.mqtt, args.mqtt_credentials, source, event_lines.warn)
        mqtt.start()
    elif args.mqtt_credentials:
        raise UsageError("--mqtt-credentials are for a broker: give --mqtt too")
    return Announcer(args.on_accept, args.on_event, mqtt, more_fields)
