"""Run by the host, and by ARM Python: `prepare FOLDER`, then `answer FOLDER`."""

import json
import sys
import zlib
from pathlib import Path

import numpy as np

import pocketsv
from pocketsv.audio import files
from pocketsv.engine import analysis, scoring
from pocketsv.features import logmel, speech
from pocketsv.recipes import registry
from pocketsv.recipes.base import Take
from pocketsv.recipes.pocket import front_end
from pocketsv.shipped import examples

ATTEMPTS = (examples.OWNER, examples.IMPOSTOR, examples.WRONG_PHRASE)
PATHS = (*ATTEMPTS, *examples.TAKES[:3])
PASSWORDS = ("pocket", "siohan")


def prepare(folder):
    """The front ends' quantised output, and voiceprints."""
    for number, sound in enumerate(map(files.read, PATHS)):
        bands = logmel.bands_of(*sound)
        rows = {
            name: analysis.analyse(registry.choose(name), sound).rows
            for name in ("siohan", "zamalloa")
        }
        np.savez(folder / f"{number}.npz", pocket=bands, **rows)
    for name in PASSWORDS:
        (folder / name).write_bytes(bytes(pocketsv.enroll(examples.TAKES[:3], recipe=name)))


def answer(folder):
    found = {}
    for recipe in (
        registry.choose("pocket"),
        pocketsv.Siohan("reversed", alpha=0.5),
        pocketsv.Zamalloa(),
    ):
        rows = [np.load(folder / f"{number}.npz")[recipe.name] for number in range(len(PATHS))]
        if recipe.name == "pocket":
            rows = [front_end.FrontEnd(16000).feed_bands(bands, last=True) for bands in rows]
        heard = [
            analysis.Analysis(None, each, speech.utterances(recipe.speech(each), recipe.frame_ms))
            for each in rows
        ]
        if recipe.name == "pocket":  # its enrolment simulates rooms, in floats
            voiceprint = pocketsv.Voiceprint.from_bytes((folder / "pocket").read_bytes())
        else:
            voiceprint = pocketsv.Voiceprint.train(
                recipe, [Take(None, h.rows, h.spoken) for h in heard[3:]]
            )
        matches = [scoring.matches([voiceprint], each)[0] for each in heard[:3]]
        found[recipe.name] = [
            zlib.crc32(voiceprint.to_bytes(takes=False)),
            recipe.threshold_q8(0.003),
            matches,
        ]
    for name in PASSWORDS:
        voiceprint = pocketsv.Voiceprint.from_bytes((folder / name).read_bytes())
        found[f"{name} from audio"] = [
            pocketsv.verify(voiceprint, path).accepted for path in ATTEMPTS
        ]
    return json.dumps(found)


if __name__ == "__main__":
    print({"prepare": prepare, "answer": answer}[sys.argv[1]](Path(sys.argv[2])))
