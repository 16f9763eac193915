import json
import sys

import numpy as np
import pytest

import pocketsv
from pocketsv import Reason
from pocketsv.cli.main import main
from pocketsv.recipes.large import base, model_file, network
from pocketsv.shipped import examples
from tests.helpers import RATE, afresh, hiss, in_turn, refusal, samples, stranger
from tools import stand_in_model

pytestmark = pytest.mark.usefixtures("voice_model")


@pytest.fixture
def ada():
    store = pocketsv.Store()
    store.enroll("ada", examples.TAKES, recipe="large")
    return store


@pytest.fixture
def runs(monkeypatch):
    """The seconds of audio in each run of CAM++."""
    seconds, direction = [], network.Network._direction
    network.load()
    base._recent.cache_clear()
    monkeypatch.setattr(
        network.Network,
        "_direction",
        lambda self, piece: (seconds.append(len(piece) / RATE), direction(self, piece))[1],
    )
    return seconds


def test_it_decides_the_examples_at_any_rate_level_and_padding(ada):
    made = pocketsv.Voiceprint.from_bytes(ada.voiceprint("ada").to_bytes(takes=False))
    reasons = [pocketsv.verify(made, p).reason for p in (examples.OWNER, examples.WRONG_PHRASE)]
    assert reasons == [Reason.ACCEPTED, Reason.WRONG_PHRASE]
    assert not pocketsv.verify(made, examples.IMPOSTOR)
    assert not pocketsv.verify(made, stranger(0), RATE)
    for size in (0, 1, 400):
        assert pocketsv.verify(made, np.ones(size), 44100).reason is Reason.NO_SPEECH
    cosines = [
        ada.score("ada", np.pad(gain * samples(examples.OWNER, rate), zeros), rate).terms
        for rate, gain, zeros in ((RATE, 1, 0), (22050, 1e-3, 0), (48000, 1, 100_001))
    ]
    assert np.ptp([terms[base.FEATURE] for terms in cosines]) < 0.04


def test_the_large_model_hears_only_the_phrase(ada):
    def cosine(*parts):
        return ada.score("ada", np.concatenate(parts), RATE).terms[base.FEATURE]

    talk = samples(examples.WRONG_PHRASE)
    assert cosine(talk, stranger(0), talk) < cosine(stranger(0)) + 0.05


def test_listening_runs_it_once_for_a_phrase_and_never_for_other_talk(ada, runs):
    listener = pocketsv.Listener(ada, RATE)
    assert listener.feed(in_turn([samples(examples.WRONG_PHRASE), hiss(2)])) + runs == []
    (event,) = listener.feed(in_turn([samples(examples.OWNER)]))
    assert (event.decision.name, len(runs)) == ("ada", 1)


def test_free_speech_runs_it_once_for_a_household_in_bounded_pieces(runs):
    store = pocketsv.Store()
    for name, paths in (("ada", examples.TAKES * 2), ("bo", [examples.IMPOSTOR] * 9)):
        talk = in_turn([afresh(path, number) for number, path in enumerate(paths)], 0)
        store.enroll(name, [talk], RATE, "large", free_speech=True)
    runs.clear()
    assert (store.identify(examples.OWNER, free_speech=True).name, len(runs)) == ("ada", 1)
    assert store.identify(talk, RATE, free_speech=True).name == "bo"
    assert max(runs) <= 6
    turns = np.concatenate((samples(examples.OWNER), samples(examples.IMPOSTOR)))
    assert [stretch.name for stretch in store.stretches(turns, RATE)] == ["ada", "bo"]


def test_without_the_model_nobody_is_accepted_or_charged_and_people_can_be_moved(
    ada, monkeypatch, tmp_path, capsys
):
    monkeypatch.delenv(model_file.VARIABLE)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    for command in (
        *[["verify", "ada", examples.OWNER]] * 6,
        ["identify", examples.WRONG_PHRASE],
        ["enroll", "bo", "--recipe", "large"],
    ):
        assert main(command) == 2
        assert "run `pocketsv fetch-model`" in capsys.readouterr().err
    assert "fetch-model" in refusal("listen", "-", "--rate", RATE)
    assert (main(["doctor", "--no-microphone"]), ada.retry_after("ada")) == (1, 0)
    assert main(["convert", "--recipe", "pocket"]) == main(["verify", "ada", examples.OWNER]) == 0


def test_without_the_extra_one_line_says_so(ada, monkeypatch, capsys):
    network.recognised.cache_clear()
    monkeypatch.setitem(sys.modules, "sherpa_onnx", None)
    assert main(["verify", "ada", examples.OWNER, "--json"]) == main(["fetch-model"]) == 2
    printed = capsys.readouterr()
    assert (json.loads(printed.out)["accepted"], printed.err.count('".[large]"')) == (False, 2)


def another_model(path, metadata):
    """It gives each band's peak, padded to the real model's size."""
    import onnx

    graph = onnx.parser.parse_model(
        """<ir_version: 8, opset_import: ["": 13]> peaks (float[1, T, 80] x) => (float[1, 192] y) {
            peak = ReduceMax <axes = [1], keepdims = 0> (x)
            pads = Constant <value = int64[4] {0, 0, 0, 112}> ()
            y = Pad (peak, pads)
        }"""
    )
    onnx.helper.set_model_props(graph, metadata)
    onnx.save(graph, path)


@pytest.mark.parametrize(
    "write",
    [
        lambda path: another_model(path, stand_in_model.METADATA),
        lambda path: another_model(path, {"framework": "3d-speaker"}),
        lambda path: path.write_bytes(stand_in_model.PATH.read_bytes()[-100_000:]),
        lambda path: path.touch(),
        lambda path: None,
    ],
)
def test_another_file_is_refused_by_name(write, tmp_path, monkeypatch):
    write(path := tmp_path / "other.onnx")
    monkeypatch.setenv(model_file.VARIABLE, str(path))
    assert str(path) in refusal("enroll", "ada", *examples.TAKES, "--recipe", "large")


def test_only_boards_with_room_take_it(ada, tmp_path):
    ada.export(tmp_path / "ada")
    small = pocketsv.Store(tmp_path / "small", profile="pi-zero-2w")
    with pytest.raises(pocketsv.BudgetError, match="no room for the recipe large"):
        small.enroll("ada", examples.TAKES, recipe="large")
    with pytest.raises(pocketsv.BudgetError, match="no room for the recipe large"):
        small.import_(tmp_path / "ada")
    assert "no room" in refusal("bundle", "--large", "--profile", "pi-2", "-o", tmp_path / "b")
    assert pocketsv.Store(tmp_path / "pi", profile="pi-3").import_(tmp_path / "ada") == ("ada",)
