"""Make the synthetic example recordings, from public-domain voices of rhasspy/piper-voices.

pip install piper-tts huggingface_hub scipy; python -m tools.make_examples
"""

from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from scipy.signal import resample_poly

from pocketsv.arrays import Floats
from pocketsv.shipped import examples

RATE = 16000
PHRASE, OTHER_PHRASE = "Open the garden gate.", "Is it raining outside?"
OWNER, STRANGER = (
    "en/en_US/ljspeech/medium/en_US-ljspeech-medium",
    "en/en_GB/cori/high/en_GB-cori-high",
)
_MARGIN_SECONDS = 0.3


@cache  # a voice that is loaded afresh draws the same noise, and so repeats itself
def load_voice(name: str) -> Any:
    download = import_module("huggingface_hub").hf_hub_download
    files = (download("rhasspy/piper-voices", name + end) for end in (".onnx", ".onnx.json"))
    return import_module("piper").PiperVoice.load(*files)


def speak(voice: str, text: str, pace: float, rng: np.random.Generator) -> Floats:
    settings = import_module("piper").SynthesisConfig(length_scale=pace)
    (chunk,) = load_voice(voice).synthesize(text, settings)
    samples = resample_poly(chunk.audio_float_array, RATE, chunk.sample_rate)
    loud = np.flatnonzero(np.abs(samples) > 0.02)
    padded = np.pad(0.4 * samples[loud[0] : loud[-1]], int(_MARGIN_SECONDS * RATE))
    return np.asarray(padded + rng.normal(0, 1e-4, len(padded)))  # no microphone is silent


def main() -> None:
    rng = np.random.default_rng(0)
    lines = dict.fromkeys((*examples.TAKES, examples.OWNER, examples.OWNER_AGAIN), (OWNER, PHRASE))
    lines |= {examples.IMPOSTOR: (STRANGER, PHRASE), examples.WRONG_PHRASE: (OWNER, OTHER_PHRASE)}
    for path, (voice, text) in lines.items():
        Path(path).parent.mkdir(exist_ok=True)
        soundfile.write(path, speak(voice, text, rng.uniform(0.92, 1.1), rng), RATE, "PCM_16")


if __name__ == "__main__":
    main()
