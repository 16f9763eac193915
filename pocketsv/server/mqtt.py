"""Who spoke, as two entities that Home Assistant finds by MQTT discovery."""

import json
import os
import socket
import sys
import threading
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from paho.mqtt.client import Client, MQTTMessageInfo
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode
from paho.mqtt.reasoncodes import ReasonCode

from pocketsv import __version__
from pocketsv.errors import UsageError
from pocketsv.server.addresses import Broker

_VARIABLES = ("POCKETSV_MQTT_USERNAME", "POCKETSV_MQTT_PASSWORD")
_MOST_CREDENTIAL_BYTES = 4096
_KEEPALIVE_SECONDS = 10
_LONGEST_RETRY_SECONDS = 10
_PATIENCE_SECONDS = 3
_SPEECH_EVENTS = ("accepted", "woke", "command")


def credentials(file: str | None) -> tuple[str | None, str | None]:
    """The variables are removed, so that the user's hooks do not inherit them."""
    username, password = (os.environ.pop(name, None) or None for name in _VARIABLES)
    if file is None:
        if password and not username:
            raise UsageError(f"{_VARIABLES[1]} is set alone: set {_VARIABLES[0]} too")
        return username, password
    try:
        with open(os.path.expanduser(file), encoding="utf-8") as opened:
            username, password = opened.read(_MOST_CREDENTIAL_BYTES).strip("\n").split("\n")
    except OSError as error:
        raise UsageError(f"cannot read {file} ({error.strerror}): check the path") from error
    except ValueError:
        raise UsageError(f"{file} must hold two lines: the user name, then the password") from None
    return username, password


class Publisher:
    """Events go at QoS 0 and unretained, so neither this nor the broker keeps one for later."""

    def __init__(
        self, url: str, credentials_file: str | None, source: str, warn: Callable[[str], None]
    ) -> None:
        """`source` tells this process from the machine's others, and is the same at each start."""
        self._broker, self._warn = Broker.parse(url), warn
        own = zlib.crc32(os.fsencode(f"{socket.gethostname()} {source}"))
        self._node = self._broker.device or f"{own:08x}"
        self._topic = f"pocketsv/{self._node}"
        self._last_sent: MQTTMessageInfo | None = None
        self._trouble: str | None = None
        self._has_tried = threading.Event()
        self._client = client = Client(CallbackAPIVersion.VERSION2)
        client.username_pw_set(*credentials(credentials_file))
        if self._broker.is_tls:
            client.tls_set()
        client.will_set(f"{self._topic}/availability", "offline", retain=True)
        client.reconnect_delay_set(1, _LONGEST_RETRY_SECONDS)
        client.on_socket_open = _give_up_on_a_dead_link
        client.on_connect = self._on_connect
        client.on_connect_fail = self._on_connect_fail
        client.on_disconnect = lambda *_: self._in_trouble("hung up")

    def start(self) -> None:
        """It keeps trying for ever, on a thread of its own."""
        self._client.connect_async(self._broker.host, self._broker.port, _KEEPALIVE_SECONDS)
        self._client.loop_start()
        self._has_tried.wait(_PATIENCE_SECONDS)

    def publish(self, event: Mapping[str, Any]) -> bool:
        """Whether it was sent. Only an accept, which the guards stood behind, has a `name`."""
        if event["event"] not in _SPEECH_EVENTS or not self._client.is_connected():
            return False
        is_accept = event["event"] == "accepted"
        speaker = event["name"] if is_accept else event["speaker"]
        sent = self._send("speaker", name=speaker, guarded=is_accept, time=event["time"])
        if not is_accept:
            return sent
        return self._send(
            "accept", event_type="accepted", name=speaker, label=event["phrase"], time=event["time"]
        )

    def finish(self) -> None:
        """With no goodbye, so that the broker sends the will."""
        with suppress(RuntimeError, ValueError):
            if self._last_sent:
                self._last_sent.wait_for_publish(_PATIENCE_SECONDS)

    def _send(self, subtopic: str, **fields: object) -> bool:
        self._last_sent = self._client.publish(f"{self._topic}/{subtopic}", json.dumps(fields))
        return self._last_sent.rc == MQTTErrorCode.MQTT_ERR_SUCCESS

    def _on_connect(self, client: Client, _: Any, __: Any, reason: ReasonCode, ___: Any) -> None:
        if reason.is_failure:
            return self._in_trouble(f"refused ({reason}): check the credentials")
        for component, entity, config in self._entities():
            topic = f"homeassistant/{component}/pocketsv_{self._node}/{entity}/config"
            client.publish(topic, json.dumps(config), retain=True)
        client.publish(f"{self._topic}/availability", "online", retain=True)
        if self._trouble:
            self._warn("the MQTT broker is back")
        self._trouble = None
        return self._has_tried.set()

    def _on_connect_fail(self, *_: object) -> None:
        cause = sys.exception()  # the library calls this while it handles the error
        self._in_trouble(f"cannot be reached ({getattr(cause, 'strerror', None) or cause})")

    def _in_trouble(self, trouble: str) -> None:
        if self._trouble is None:
            where = f"{self._broker.host}:{self._broker.port}"
            self._warn(f"the MQTT broker {where} {trouble}. Until it is back, events are not sent")
        self._trouble = trouble
        self._has_tried.set()

    def _entities(self) -> list[tuple[str, str, dict[str, object]]]:
        def config(entity: str, name: str, **own: object) -> dict[str, object]:
            return {
                "name": name,
                "unique_id": f"pocketsv_{self._node}_{entity}",
                "state_topic": f"{self._topic}/{entity}",
                "availability_topic": f"{self._topic}/availability",
                "device": {
                    "identifiers": [f"pocketsv_{self._node}"],
                    "name": self._broker.device or "pocketsv",
                    "sw_version": __version__,
                },
                **own,
            }

        speaker = config(
            "speaker", "Last speaker", icon="mdi:account-voice", force_update=True,
            value_template="{{ value_json.name }}", json_attributes_topic=f"{self._topic}/speaker",
        )  # fmt: skip
        accept = config("accept", "Accept", event_types=["accepted"])
        return [("event", "accept", accept), ("sensor", "speaker", speaker)]


def _give_up_on_a_dead_link(_: Client, __: Any, connection: Any) -> None:
    """TCP would otherwise deliver an accept whenever the network came back."""
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if sys.platform == "linux":
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, 1000 * _PATIENCE_SECONDS)
