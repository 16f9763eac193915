import json
import socket
import subprocess
import sys
import time

import numpy as np
import pytest
from wyoming.audio import AudioStart
from wyoming.info import Describe
from wyoming.wake import Detect

from pocketsv.server import limits
from pocketsv.server.addresses import Access
from pocketsv.shipped import examples
from tests.helpers import RATE, hiss, in_turn, need, refusal, samples
from tools.serving import chunks, detect, exchange

FORMAT = {"rate": RATE, "width": 2, "channels": 1}
MALFORMED = [
    b"GET / HTTP/1.1",
    b"\xff\xfe\x00",
    b"[" * 5000,
    b"x" * (limits.HEADER_BYTES + 1),
    [],
    {},
    {"type": 7},
    {"type": "describe", "data": []},
    {"type": "describe", "data_length": "9"},
    {"type": "describe", "data_length": 1.5},
    {"type": "describe", "data_length": 1 << 40},
    {"type": "audio-chunk", "data": FORMAT, "payload_length": limits.EVENT_BYTES + 1},
    {"type": "audio-chunk"},
    {"type": "audio-start", "data": {**FORMAT, "rate": 0}},
    {"type": "audio-start", "data": {**FORMAT, "rate": "16000"}},
    {"type": "audio-start", "data": {**FORMAT, "width": 0}},
    {"type": "audio-start", "data": {**FORMAT, "channels": 1 << 30}},
    {"type": "detect", "data": {"names": "ada"}},
    {"type": "detect", "data": {"names": [{}]}},
]


def connect(server, stack, source="127.0.0.1"):
    return stack.enter_context(
        socket.create_connection(("127.0.0.1", server.port), 30, (source, 0))
    )


def all_received(connection):
    with connection.makefile("rb") as reader:
        return reader.read()


def is_up(server):
    return [answer.type for answer in exchange(server.uri, [Describe()])] == ["info"]


def test_a_malformed_event_costs_only_its_own_connection(serve, stack):
    server = serve()
    bystander = connect(server, stack)
    for event in MALFORMED:
        client = connect(server, stack)
        client.sendall((event if isinstance(event, bytes) else json.dumps(event).encode()) + b"\n")
        assert all_received(client).startswith(b'{"type": "error"'), event
        client.close()
    bystander.sendall(b'{"type": "unknown"}\n{"type": "audio-stop"}\n{"type": "ping"}\n')
    assert b"pong" in bystander.recv(999)
    assert "failed with" not in server.log()


def test_stalled_clients_give_way_and_busy_ones_do_not(serve, stack):
    server = serve(CONNECTIONS=3, STALLED_SECONDS=1000)
    for _ in range(3):
        connect(server, stack)
    assert all_received(connect(server, stack)) == b""
    server.stop()

    server = serve(STALLED_SECONDS=0)
    stalled = connect(server, stack)
    stalled.sendall(b'{"type": "audio-chunk", "payload_length": 320}\nhalf')
    time.sleep(0.5)
    for _ in range(limits.CONNECTIONS - 1):
        connect(server, stack)
    assert is_up(server)
    assert all_received(stalled) == b""


def test_a_silent_client_is_dropped(serve, stack):
    assert all_received(connect(serve(IDLE_SECONDS=0.2), stack)) == b""


def test_only_allowed_hosts_connect(serve, stack):
    server = serve("--allow", "127.0.0.2", "--allow", "127.0.1.0/24")
    assert all_received(connect(server, stack, "127.0.0.3")) == b""
    assert "--allow 127.0.0.3" in server.log()
    for source in ("127.0.0.2", "127.0.1.9"):
        (client := connect(server, stack, source)).sendall(b'{"type": "ping"}\n')
        assert b"pong" in client.recv(999)
    assert Access("tcp://127.0.0.1:1", ["localhost"]).admits("127.0.0.1")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--uri", "tcp://0.0.0.0:10400"], "--allow"),
        (["--uri", "tcp://[::]:10400"], "--allow"),
        (["--uri", "tcp://127.0.0.1:99999"], "tcp://HOST:PORT"),
        (["--uri", "unix://socket"], "tcp://HOST:PORT"),
        (["--allow", ""], "give an address"),
        (["--allow", "127.1"], "give an address"),
    ],
)
def test_an_unsafe_or_senseless_address_is_refused(arguments, cause):
    assert cause in refusal("serve", *arguments)


def test_a_port_or_a_store_that_is_taken_is_one_line(serve, tmp_path):
    server = serve()
    assert "another `pocketsv serve`" in refusal("serve", "--uri", "tcp://127.0.0.1:0")
    assert "in use" in refusal("serve", "--uri", server.uri, "--store", tmp_path / "other")
    server.process.terminate()
    assert server.process.wait(30) == 143


def test_a_missing_extra_is_one_line():
    without = "import sys; sys.modules.update(wyoming=None, paho=None); import pocketsv.__main__"
    for arguments in (["serve"], ["listen", "-", "--mqtt", "mqtt://127.0.0.1"]):
        done = subprocess.run([sys.executable, "-c", without, *arguments], capture_output=True)
        assert (done.returncode, b'pip install ".[serve]"' in done.stderr) == (2, True)


def test_memory_is_flat_over_audio_and_over_connections(waking, serve):
    server = serve()
    minute = np.resize(in_turn([samples(examples.OWNER), hiss(9)]), 60 * RATE)

    def stream(minutes):
        sent = [*chunks(minute, 1000)] * minutes
        assert len(exchange(server.uri, [Detect(), AudioStart(RATE, 2, 1), *sent])) >= 4 * minutes
        for _ in range(5 * minutes):
            detect(server.uri, hiss(0.3))
        return server.resident_bytes()

    stream(1)
    assert stream(1) > stream(10) - (4 << 20)  # ten minutes of audio are 19 MB


IN_A_NETWORK_OF_ITS_OWN = """
import queue, subprocess, time, zeroconf
from tools import serving
for words in (
    "link set lo up", "link add name near type veth peer name far", "link set near up",
    "link set far up", "address add 192.0.2.1/24 dev near",
):
    subprocess.run(["ip", *words.split()], check=True)
def has_udp():
    return len(open("/proc/net/udp").readlines()) > 1
with serving.Serving("--allow", "192.0.2.9"):
    time.sleep(0.5)
    print(has_udp())
with serving.Serving("--uri=tcp://0.0.0.0:10400", "--allow", "192.0.2.9"):
    found, browser = queue.Queue(), zeroconf.Zeroconf(["192.0.2.1"])
    zeroconf.ServiceBrowser(browser, "_wyoming._tcp.local.", [lambda name, **_: found.put(name)])
    service = browser.get_service_info("_wyoming._tcp.local.", found.get(timeout=60), 30_000)
    print(service.parsed_addresses(), service.port)
"""


def test_zeroconf_names_it_on_the_allowed_network_and_never_on_loopback():
    isolated = ["unshare", "--map-root-user", "--net"]
    need(
        subprocess.run([*isolated, "ip", "link"], capture_output=True).returncode == 0, "namespaces"
    )
    printed = subprocess.check_output([*isolated, sys.executable, "-c", IN_A_NETWORK_OF_ITS_OWN])
    assert printed == b"False\n['192.0.2.1'] 10400\n"
