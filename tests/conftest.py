import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
from hypothesis import settings

import pocketsv
from pocketsv.guards import clocks
from pocketsv.shipped import examples
from tests.helpers import REPOSITORY, need
from tools import corpora as corpora_module
from tools import stand_in_model

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
pytest_plugins = ["tests.rig.boards", "tests.rig.microphones", "tests.rig.words"]


@pytest.fixture(autouse=True)
def own_store(tmp_path, monkeypatch):
    """No test can reach the user's store."""
    monkeypatch.setenv("POCKETSV_STORE", str(tmp_path / "store"))
    monkeypatch.setenv("POCKETSV_PROFILE", "none")
    monkeypatch.setenv("PYTHONPATH", str(REPOSITORY))


@pytest.fixture(scope="session")
def corpora():
    need(corpora_module.ROOT.is_dir(), f"the corpora in {corpora_module.ROOT}")
    return corpora_module


@pytest.fixture(scope="session")
def voiceprint():
    return pocketsv.enroll(examples.TAKES)


@pytest.fixture
def voice_model(monkeypatch):
    need(stand_in_model.PATH.exists(), "CAM++: python -m tools.stand_in_model")
    monkeypatch.setenv("POCKETSV_VOICE_MODEL", str(stand_in_model.PATH))
    return stand_in_model.PATH


@pytest.fixture
def clock(monkeypatch):
    state = {"boot": "first", "age": 1000.0}
    monkeypatch.setattr(clocks, "boot_clock", lambda: (state["boot"], state["age"]))
    return state


@pytest.fixture
def store():
    """The store that commands use too, with the example's owner enrolled as ada."""
    made = pocketsv.Store()
    made.enroll("ada", examples.TAKES)
    return made
