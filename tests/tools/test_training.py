import csv
import json
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest

from pocketsv import shipped
from pocketsv.features import encoder, logmel
from tests.helpers import REPOSITORY, need

STEPS = 150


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
    subset("passwords/english", lambda speakers: speakers[:14])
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
            "--steps",
            str(STEPS),
            "--no-teacher",
        ]
        command = [
            sys.executable,
            "-m",
            "tools.training",
            root / "train/manifest.csv",
            *options,
            *more,
        ]
        return subprocess.check_output(command, cwd=REPOSITORY, text=True)

    assert f"step {STEPS}/{STEPS}" in train()
    return root, train


def test_one_command_makes_every_shipped_file_and_resumes(trained):
    root, train = trained
    made = {path.name: path.read_bytes() for path in (root / "out").iterdir()}
    assert sorted(made) == ["encoder.bin", "pocket.json", "ubm.bin", "zamalloa.json"]
    for name in ("pocket.json", "zamalloa.json"):
        assert json.loads(made[name]).keys() == json.loads(shipped.read(name)).keys()
    assert "step" not in train("--encoder-only")
    assert all((root / "out" / name).read_bytes() == data for name, data in made.items())


def test_the_integer_encoder_follows_the_float_network(trained):
    import torch

    from tools.training import copies, fit

    root, _ = trained
    state = torch.load(root / f"work/encoder-{STEPS}.pt")[1]
    student = fit.Student(len(state["voice_loss.centres"])).eval()
    student.load_state_dict(state)
    integer = encoder.Encoder((root / "out/encoder.bin").read_bytes())
    bands = copies.read(root / "work", 0)[:400].astype(np.int16)
    rows = encoder.EncoderFrontEnd(16000, integer).feed_bands(bands)
    features, attention = integer.voice_features(rows)
    attention[:10] = 0
    with torch.no_grad():
        inputs = torch.from_numpy(logmel.Gain().feed(bands)).float()[None]
        phrase, _, voice = student.network(inputs, torch.arange(400)[None] >= 48)
    phrase_vectors = torch.tensor(rows[:, encoder.PHRASE]).float()
    assert torch.cosine_similarity(phrase[0, encoder.DELAY :], phrase_vectors).mean() > 0.99
    # The shipped layer also whitens half-way, which turns the vector a little.
    voice_vector = torch.tensor(integer.embed(features, attention[None])).float()
    assert torch.cosine_similarity(voice, voice_vector) > 0.93
