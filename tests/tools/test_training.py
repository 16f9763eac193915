import csv
import json
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest

from pocketsv.recipes import calibration
from pocketsv.recipes.pocket import front_end, gain, model
from pocketsv.recipes.pocket.voice_encoder import LAG
from tests.helpers import REPOSITORY, need

STEPS = {"phrase": 120, "voice": 25}  # calibration needs speech to be found


@pytest.fixture(scope="module")
def trained(corpora, tmp_path_factory):
    """A tiny round, from a small corpus laid out like the real one."""
    need(find_spec("torch"), "the train extra")
    root = tmp_path_factory.mktemp("tiny")

    def subset(folder, keep):
        with (corpora.ROOT / folder / "manifest.csv").open() as file:
            rows = list(csv.DictReader(file))
        chosen = keep(sorted({row["speaker"] for row in rows}))
        (root / folder).mkdir(parents=True)
        with (root / folder / "manifest.csv").open("w") as file:
            writer = csv.DictWriter(file, rows[0].keys())
            writer.writeheader()
            writer.writerows(
                {**r, "path": corpora.ROOT / folder / r["path"]}
                for r in rows
                if r["speaker"] in chosen
            )

    subset(
        "train",
        lambda speakers: (
            [s for s in speakers if "commands" in s][:120]
            + [s for s in speakers if "libri" in s][:17]
        ),
    )
    subset("passwords/english", lambda speakers: speakers[:8])
    (root / "rooms").mkdir()
    (root / "rooms/office.flac").symlink_to(corpora.ROOT / "rooms/binaural_office.flac")
    subset("free-speech", lambda speakers: speakers[:2])
    (root / "noise").mkdir()
    (root / "noise/train").symlink_to(corpora.ROOT / "noise/train/rain")

    def train(*more):
        options = [
            "--work",
            root / "work",
            "--output",
            root / "out",
            "--copies",
            "5",
            *(f"--{name}-steps={steps}" for name, steps in STEPS.items()),
            "--no-teacher",
        ]
        command = [
            sys.executable,
            "-m",
            "tools.training",
            root,
            *options,
            *more,
        ]
        return subprocess.check_output(command, cwd=REPOSITORY, text=True)

    assert train().count("step ") == len(STEPS)
    return root, train


def test_one_command_makes_every_shipped_file_and_resumes(trained):
    root, train = trained
    made = {path.name: path.read_bytes() for path in (root / "out").iterdir()}
    assert sorted(made) == ["model.bin", "ubm.bin", "zamalloa.json"]
    assert json.loads(made["zamalloa.json"]).keys() == calibration.load("zamalloa").keys()
    ours, theirs = model.ShippedModel(made["model.bin"]), model.load()
    assert (
        ours.back_ends["pocket"].voice.weights_q12.keys()
        == theirs.back_ends["pocket"].voice.weights_q12.keys()
    )
    assert "step" not in train("--pocket-only")
    assert all((root / "out" / name).read_bytes() == data for name, data in made.items())


def test_the_integer_encoder_follows_the_float_networks(trained, monkeypatch):
    import torch

    from tools.training import copies, network

    root, _ = trained
    phrase, voice = network.PhraseNetwork().eval(), network.VoiceNetwork().eval()
    for name, each in (("phrase", phrase), ("voice", voice)):
        state = torch.load(root / f"work/{name}-{STEPS[name]}.pt")[1]
        each.load_state_dict({key: state[f"network.{key}"] for key in each.state_dict()})
    integer = model.ShippedModel((root / "out/model.bin").read_bytes())
    monkeypatch.setattr(model, "load", lambda: integer)
    bands = copies.read(root / "work", 0)[:400:2].astype(np.int16)
    rows = front_end.FrontEnd(16000).feed_bands(bands)
    inputs = gain.Gain().feed(bands)
    assert np.array_equal(rows[:, front_end.INPUTS], inputs[: -front_end.DELAY])

    padded = torch.from_numpy(np.pad(inputs, ((0, 2 * LAG), (0, 0)))).float()[None]
    with torch.no_grad():
        sounds = phrase(padded)[0, front_end.DELAY : len(inputs), : front_end.PHRASE_SIZE]
        speaker = voice(padded, torch.arange(0, padded.shape[1], 2)[None] >= LAG)
    whole_sounds = torch.tensor(rows[:, front_end.PHRASE]).float()
    assert torch.cosine_similarity(sounds, whole_sounds).mean() > 0.99
    # The shipped layer also whitens half-way, which turns the vector a little.
    whole_speaker = torch.tensor(integer.voice.embed(inputs).vectors[0]).float()
    assert torch.cosine_similarity(speaker, whole_speaker) > 0.85
