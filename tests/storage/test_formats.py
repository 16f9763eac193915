import copy
import random
import shutil
from pathlib import Path

import numpy as np
import pytest

import pocketsv
from pocketsv import container, limits
from pocketsv.recipes.pocket import model
from pocketsv.shipped import examples
from pocketsv.storage.names import Key
from tests.helpers import RATE, afresh, hiss

DATA = Path(__file__).parents[1] / "data/format-1"


@pytest.mark.parametrize("source", ["store", "export"])
def test_format_1_opens_whole_and_verifies(source):
    store = pocketsv.Store()
    if source == "store":
        shutil.copytree(DATA / "store", store.path)
        assert [attempt.reason for attempt in store.history("ada")] == ["accepted", "wrong_voice"]
        assert store.verify("ada", examples.OWNER_AGAIN).reason == "replay"
    else:
        store.import_(DATA / "people.pocketsv")
    assert [(e.name, e.recipe, e.takes) for e in store.list()] == [
        ("Zoë", "siohan", 3),
        ("ada", "pocket", 3),
    ]
    for number, name in enumerate(("ada", "Zoë")):
        assert store.verify(name, afresh(examples.OWNER, number), RATE)
        assert not store.verify(name, examples.WRONG_PHRASE)


def test_a_voiceprint_is_rebuilt_from_its_takes_when_the_model_changes(
    store, voiceprint, monkeypatch
):
    with_takes, without = voiceprint.to_bytes(), voiceprint.to_bytes(takes=False)
    takes = store.voiceprint("ada").takes_in_parts()
    monkeypatch.setattr(model.load(), "identity", "another")
    monkeypatch.setattr(
        "pocketsv.engine.take_checks.problem_with", lambda *_: "would now be refused"
    )
    upgraded = pocketsv.Store()

    def stored_model():
        with upgraded.database.reading() as repository:
            return repository.voiceprints.model(Key("ada"))

    assert upgraded.score("ada", examples.OWNER).terms
    assert b"another" not in stored_model()
    assert upgraded.verify("ada", examples.OWNER)
    assert b"another" in stored_model()
    assert upgraded.voiceprint("ada").takes_in_parts() == takes
    assert pocketsv.verify(pocketsv.Voiceprint.from_bytes(with_takes), examples.OWNER)
    with pytest.raises(pocketsv.FormatError, match="holds no takes"):
        pocketsv.Voiceprint.from_bytes(without)


def test_takes_are_kept_without_loss_and_with_half_a_second_either_side():
    room = hiss(2, 1e-3)
    sounds = [
        (np.concatenate((room, afresh(path, 0), room)) * 32768).astype(np.int16)
        for path in examples.TAKES
    ]
    recording = pocketsv.enroll(sounds, RATE).recordings[0]
    assert recording.phrase_ms.start == 500
    assert 500 <= 1000 * len(recording.samples) / RATE - recording.phrase_ms.stop < 550
    gain = recording.samples.max() // sounds[0].max()
    assert recording.samples.tobytes() in (sounds[0] * gain).astype(np.int16).tobytes()


def test_import_takes_everyone_or_nobody_and_overwrites_only_when_told(store, tmp_path):
    store.enroll("bo", examples.TAKES[:3])
    store.export(tmp_path / "both")
    with pytest.raises(pocketsv.UsageError, match="exists already"):
        store.export(tmp_path / "both")
    with pytest.raises(pocketsv.UsageError, match="the store itself"):
        store.export(store.database.file, replace=True)
    store.remove("ada")
    with pytest.raises(pocketsv.NameTakenError):
        store.import_(tmp_path / "both")
    assert len(store.list()) == 1
    assert store.import_(tmp_path / "both", replace=True) == ("ada", "bo")
    assert store.verify("ada", examples.TAKES[0]).reason == "replay"


def test_newer_foreign_and_oversized_exports_are_named(tmp_path):
    whole, path = (DATA / "people.pocketsv").read_bytes(), tmp_path / "in"
    for cause, data in {
        "newer pocketsv": whole[:8] + b"\3" + whole[9:],
        "not a pocketsv export": b"\x80\4pickle",
        "checksum": whole[:-1],
    }.items():
        path.write_bytes(data)
        with pytest.raises(pocketsv.FormatError, match=cause):
            pocketsv.Store().import_(path)
    with path.open("wb") as file:
        file.truncate(limits.IMPORT_BYTES + 1)
    with pytest.raises(pocketsv.FormatError, match="limit"):
        pocketsv.Store().import_(path)


@pytest.mark.parametrize("recipe", ["pocket", "siohan"])
def test_crafted_exports_with_true_checksums_are_refused_or_harmless(recipe, tmp_path):
    original = container.unpack(
        pocketsv.enroll(examples.TAKES[:3], recipe=recipe).to_bytes(), "voiceprint"
    )
    junk = [
        None,
        -1,
        0,
        10**30,
        1e400,
        float("nan"),
        "",
        "os.system",
        [],
        [[]],
        [[8000, 0, 0]],
        [[1, 2, 3]],
        {},
        {"x": 1},
        True,
    ]
    rng, store, outcomes = random.Random(0), pocketsv.Store(), set()
    for _ in range(200):
        fields, arrays = copy.deepcopy(original)
        del fields["kind"]
        name = rng.choice(list(arrays))
        array = arrays[name]
        if rng.random() < 0.4:
            fields[rng.choice(list(fields))] = rng.choice(junk)
        else:
            extreme = np.full_like(
                array,
                rng.choice([0, -1, 127, np.iinfo(array.dtype).max, np.iinfo(array.dtype).min]),
            )
            arrays[name] = rng.choice(
                [
                    extreme,
                    extreme,
                    array.ravel()[:-1],
                    array[None],
                    array.astype(np.int32),
                    array.T.copy(),
                ]
            )
        if rng.random() < 0.15:
            fields["identity"] = "older"
        part = np.frombuffer(container.pack("voiceprint", fields, arrays), np.uint8)
        (tmp_path / "in").write_bytes(container.pack("export", {"names": ["x"]}, {"0": part}))
        try:
            store.import_(tmp_path / "in", replace=True)
        except pocketsv.FormatError:
            outcomes.add("refused")
        else:
            outcomes.add(type(store.score("x", examples.OWNER).score))
    assert outcomes == {"refused", float}
