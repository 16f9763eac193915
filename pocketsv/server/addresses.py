"""Where the server listens, who may connect, and whom it calls. It needs no extra."""

import re
import socket
from collections.abc import Sequence
from contextlib import suppress
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from typing import NamedTuple
from urllib.parse import urlsplit

from pocketsv.errors import UsageError

Network = IPv4Network | IPv6Network
_MQTT_PORTS = {"mqtt": 1883, "mqtts": 8883}


class Address(NamedTuple):
    host: str
    port: int

    @classmethod
    def parse(cls, uri: str, option: str) -> "Address":
        try:
            parts = urlsplit(uri)
            extras = parts.username or parts.path.strip("/") or parts.query
            if parts.scheme == "tcp" and parts.hostname and parts.port is not None and not extras:
                parts.hostname.encode("idna")
                return cls(parts.hostname, parts.port)
        except ValueError:
            pass
        raise UsageError(f"{option} cannot be {uri!r}: write it as tcp://HOST:PORT")

    def __str__(self) -> str:
        return f"tcp://{f'[{self.host}]' if ':' in self.host else self.host}:{self.port}"


class Broker(NamedTuple):
    host: str
    port: int
    is_tls: bool
    device: str  # the name in Home Assistant; empty for the default

    @classmethod
    def parse(cls, url: str) -> "Broker":
        """No message repeats the URL, which may hold a password."""
        if "@" in url:
            raise UsageError(
                "every user of this machine can read a password in --mqtt: give it in"
                " --mqtt-credentials FILE, or in POCKETSV_MQTT_USERNAME and POCKETSV_MQTT_PASSWORD"
            )
        with suppress(ValueError):
            parts = urlsplit(url)
            device = url.partition(parts.netloc + "/")[2].rstrip("/")
            if (
                parts.scheme in _MQTT_PORTS
                and parts.hostname
                and re.fullmatch(r"[\w-]*", device, re.A)
            ):
                parts.hostname.encode("idna")
                port = parts.port or _MQTT_PORTS[parts.scheme]
                return cls(parts.hostname, port, parts.scheme == "mqtts", device)
        raise UsageError(
            "write --mqtt as mqtt://HOST, or in full as mqtts://HOST:PORT/DEVICE, where DEVICE is"
            " letters, digits, - and _"
        )


class Access:
    """The address to listen on, with the hosts that may connect. Names are looked up once."""

    def __init__(self, uri: str, allow: Sequence[str]) -> None:
        given = Address.parse(uri, "--uri")
        self.ip, self.port = _look_up(given.host, "--uri")[0], given.port
        hosts = [host.strip() for listed in allow for host in listed.split(",")]
        self.allowed = [network for host in hosts for network in _networks(host)]
        if not (self.ip.is_loopback or self.allowed):
            raise UsageError(
                f"other machines can reach {uri}, and Wyoming has no passwords: name those that"
                " may connect, as in --allow 192.168.1.20"
            )

    def admits(self, host: str) -> bool:
        return not self.allowed or any(ip_address(host) in network for network in self.allowed)


def _networks(host: str) -> list[Network]:
    try:
        return [ip_network(host, strict=False)]
    except ValueError:
        # The resolver would take "192.168.1" for 192.168.0.1, and a blank for this machine.
        if "/" in host or not host.strip("0123456789."):
            raise UsageError(
                f"--allow cannot be {host!r}: give an address, a name, or a network such as"
                " 192.168.1.0/24"
            ) from None
        return [ip_network(ip) for ip in _look_up(host, "--allow")]


def _look_up(host: str, option: str) -> list[IPv4Address | IPv6Address]:
    """IPv4 first."""
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        raise UsageError(f"{option}: no host is named {host!r}: give its IP address") from error
    return sorted((ip_address(entry[4][0]) for entry in found), key=lambda ip: ip.version)
