"""Lets Home Assistant find the server, on the networks of the allowed hosts alone."""

import socket
import time
from collections.abc import Callable

import zeroconf

from pocketsv.server.addresses import Access

_TYPE = "_wyoming._tcp.local."
_RETRY_SECONDS = 5


def advertise(access: Access, port: int, warn: Callable[[str], None]) -> None:
    """Waits for the network, which at boot may come later. The library's thread then answers."""
    while not (addresses := _own_addresses(access)):
        time.sleep(_RETRY_SECONDS)
    # Home Assistant knows the service by this name, so it must be the same at each start.
    name = f"pocketsv-{socket.gethostname().partition('.')[0][:40]}-{port}"
    service = zeroconf.ServiceInfo(
        _TYPE, f"{name}.{_TYPE}", port, parsed_addresses=addresses, server=f"{name}.local."
    )
    try:
        zeroconf.Zeroconf(addresses).register_service(service)
    except (OSError, zeroconf.Error) as error:
        warn(f"zeroconf failed with {error!r}: add the server in Home Assistant by its address")


def _own_addresses(access: Access) -> list[str]:
    if not access.ip.is_unspecified:
        return [str(access.ip)]
    found = set()
    family = socket.AF_INET6 if access.ip.version == 6 else socket.AF_INET
    for network in access.allowed:
        if network.version == access.ip.version:
            with socket.socket(family, socket.SOCK_DGRAM) as probe:
                # This sends nothing: it asks the kernel for the route.
                if not probe.connect_ex((str(next(iter(network.hosts()))), 1)):
                    found.add(probe.getsockname()[0])
    return sorted(found)
