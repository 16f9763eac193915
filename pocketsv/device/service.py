"""The systemd user unit that keeps `listen` or `serve` running."""

from collections.abc import Sequence

_UNIT = """\
[Unit]
Description=pocketsv voice-password listener
StartLimitIntervalSec=0

[Service]
ExecStart=%h/.local/bin/pocketsv {command} {arguments}
Restart=always
RestartSec=3
SuccessExitStatus=143

[Install]
WantedBy=default.target
"""


def unit(arguments: Sequence[str], command: str = "listen") -> str:
    return _UNIT.format(command=command, arguments=" ".join(map(_quoted, arguments)))


def _quoted(argument: str) -> str:
    """One word to systemd, with none of its specifiers, variables or escapes left active."""
    escaped = "".join(
        chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\x{byte:02x}"
        for byte in argument.encode(errors="surrogateescape")
    )
    return '"' + escaped.replace("%", "%%").replace("$", "$$") + '"'
