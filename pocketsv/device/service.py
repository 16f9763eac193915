"""The systemd user unit that keeps `listen` or `serve` running."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress

_UNIT = """\
[Unit]
Description=pocketsv voice-password listener
StartLimitIntervalSec=0

[Service]
Type=notify
TimeoutStartSec=infinity
ExecStart=%h/.local/bin/pocketsv {command} {arguments}
Restart=always
RestartSec=3
SuccessExitStatus=143

[Install]
WantedBy=default.target
"""


def unit(arguments: Sequence[str], command: str = "listen") -> str:
    return _UNIT.format(command=command, arguments=" ".join(map(_quoted, arguments)))


def notify_ready() -> None:
    """Under `Type=notify`, `systemctl restart` succeeds only once this is called."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        import socket

        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
            manager.sendto(b"READY=1", re.sub("^@", "\0", address))


def _quoted(argument: str) -> str:
    """One word to systemd, with none of its specifiers, variables or escapes left active."""
    escaped = "".join(
        chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\x{byte:02x}"
        for byte in argument.encode(errors="surrogateescape")
    )
    return '"' + escaped.replace("%", "%%").replace("$", "$$") + '"'
