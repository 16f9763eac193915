import json

import numpy as np
import pytest

from pocketsv import container
from pocketsv.audio import files
from pocketsv.features import logmel
from pocketsv.recipes.pocket import layers
from pocketsv.shipped import examples
from tools import vectors

NONE_DIFFER = {n: [] for n in ("cut", "hurried", "impostor", "late", "owner", "wrong-phrase")}


def frozen(name):
    return container.unpack((vectors.FOLDER / f"{name}.bin").read_bytes(), vectors.KIND)


def test_every_stage_is_as_frozen():
    assert vectors.differences() == NONE_DIFFER


@pytest.mark.parametrize("machine", ["arm64", "armhf", "armv6"])
def test_so_it_is_on_arm(arm, machine):
    program = "import json; from tools import vectors; print(json.dumps(vectors.differences()))"
    assert json.loads(arm.run(machine, "-c", program).stdout) == NONE_DIFFER


def test_the_spectrum_is_within_a_step_of_the_frozen_one():
    off = logmel.bands_of(*files.read(examples.OWNER)) - frozen("owner")[1]["bands"]
    assert np.abs(off).max() <= 1
    assert np.mean(off != 0) < 0.001


def test_the_vectors_reach_the_voice_network_the_cut_ends_and_the_early_refusal():
    assert "voice_ratio" in frozen("owner")[0]
    assert "voice_ratio" not in frozen("wrong-phrase")[0]
    cut = frozen("cut")[1]
    assert cut["spoken"].tolist() == [0, len(cut["bands"])]


def test_they_reach_a_skipped_state_and_a_faint_sound_that_is_left_out():
    assert 0 in np.diff(frozen("hurried")[1]["edges"])
    late = frozen("late")[1]
    assert late["speech"][10:20].max() > 28
    assert late["spoken"][0] > 100


def test_a_change_of_arithmetic_shows_at_its_own_stage(monkeypatch):
    monkeypatch.setattr(layers, "TOP", np.array(60, np.float32))
    assert vectors.differences()["owner"].count("phrase.0") == 1
    assert "inputs" not in vectors.differences()["owner"]
