import json
import tarfile

import pytest

from pocketsv import profiles
from pocketsv.device import budget
from pocketsv.recipes.large import model_file
from tests.helpers import run

pytestmark = pytest.mark.usefixtures("voice_model")
ROOMY = ["pi-3", "pi-4", "pi-5"]
VERIFY = "multiply_adds.verify"


def test_only_the_pi_3_4_and_5_budget_for_it_and_within_their_memory():
    loaded = list(map(profiles.load, profiles.shipped_names()))
    assert [profile.name for profile in loaded if profile.large] == ROOMY
    assert all(p.large.get("resident_memory", 0) <= p.spare_memory for p in loaded)
    smallest = profiles.load("pi-3")
    for other in map(profiles.load, ROOMY[1:]):  # they differ only in how many are scored
        verify = smallest.large[VERIFY] * other.most_voiceprints // smallest.most_voiceprints
        assert other.large == {**smallest.large, VERIFY: verify}


def test_its_budgets_hold_at_the_worst_case_and_are_tight():
    profile = profiles.load("pi-3").for_recipe("large")
    used = budget.measure(profile).used
    assert used.keys() == profile.budgets.keys() - profiles.VOCABULARY_BUDGETS
    assert {k: v for k, v in used.items() if not v <= profile.budgets[k] <= 1.5 * v} == {}


def test_a_bundle_carries_the_extra_and_the_model(voice_model, tmp_path):
    done = run("bundle", "--large", "--profile", "pi-3", "-o", tmp_path / "b.tar.gz")
    assert done.returncode == 0, done.stderr
    with tarfile.open(tmp_path / "b.tar.gz") as archive:
        wheels = [name.split("/")[2] for name in archive.getnames() if "/sherpa_onnx" in name]
        model = archive.extractfile(f"pocketsv-bundle/app/pocketsv/shipped/{model_file.NAME}")
        assert (sorted(wheels), model.read()) == (
            ["32", "32", "64", "64"],
            voice_model.read_bytes(),
        )
        assert json.load(archive.extractfile("pocketsv-bundle/bundle.json"))["large"]
