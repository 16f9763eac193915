import shutil
import subprocess
from contextlib import ExitStack

import pytest

from pocketsv import Sound, Store
from pocketsv.shipped import examples
from tests.helpers import RATE, afresh, need
from tools import serving

_WITH_LIMITS = """
from pocketsv.cli import process
from pocketsv.server import limits
vars(limits).update({limits})
process.run()
"""


@pytest.fixture
def stack():
    with ExitStack() as made:
        yield made


@pytest.fixture
def serve(stack, tmp_path):
    """Starts `pocketsv serve`. Keywords shorten its limits; `log()` is its standard error."""

    def start(*arguments, **limits):
        with open(tmp_path / "serve.log", "w") as log:
            python = ("-c", _WITH_LIMITS.format(limits=limits))
            server = serving.Serving(*arguments, python=python, stderr=log, cwd=tmp_path)
        server.log = (tmp_path / "serve.log").read_text
        return stack.enter_context(server)

    return start


@pytest.fixture
def asr(stack):
    return stack.enter_context(serving.StandInAsr())


@pytest.fixture
def mosquitto(stack, tmp_path):
    """Starts a broker, whose `subscribe()` gives lines of: retained or not, topic, payload."""
    need(shutil.which(serving.MOSQUITTO) and shutil.which("mosquitto_sub"), "mosquitto")

    def start(*arguments, **options):
        broker = stack.enter_context(serving.Mosquitto(tmp_path, *arguments, **options))

        def subscribe(*more):
            where = ["-h", "127.0.0.1", "-p", broker.port, "-t", "#", "-F", "%r %t %p", *more]
            client = serving.Printing(["mosquitto_sub", *where], stderr=subprocess.DEVNULL)
            stack.enter_context(client)
            broker.wait_for("SUBACK")
            return client

        broker.subscribe = subscribe
        return broker

    return start


@pytest.fixture(scope="session")
def other_takes():
    """Takes of the example's other phrase, by its owner."""
    return [Sound(afresh(examples.WRONG_PHRASE, number), RATE) for number in range(5)]


@pytest.fixture
def waking(other_takes):
    """A store where the examples' phrase is ada's wake phrase, and the other her password."""
    made = Store()
    made.enroll("ada", examples.TAKES, wake=True)
    made.enroll("ada", other_takes)
    return made
