"""The systems that users choose between today, each behind the same two calls."""

import sys
import warnings
from collections.abc import Callable, Sequence
from importlib import import_module, util
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pocketsv.arrays import Floats
from tools import stand_in_model
from tools.benchmarks import campplus
from tools.stand_in_model import folder_of, load_file, spec_of

_LOCAL_WAKE_LEAST_SAMPLES = 12400


class Peer(NamedTuple):
    name: str
    model: Path
    analyse: Callable[[Floats], Any]
    compare: Callable[[Sequence[Any], Any], float]  # the takes' analyses with a test's
    # Where it does best: this much of the recording either side of the speech, then of zeros.
    margin_ms: int = 200
    padding_ms: int = 0


def load_all() -> list[Peer]:
    warnings.simplefilter("ignore")
    session = campplus.open_session(str(stand_in_model.exported()))
    resemblyzer = import_module("resemblyzer")
    voice_encoder = resemblyzer.VoiceEncoder("cpu", verbose=False)

    def resemble(samples: Floats) -> Any:
        speech = resemblyzer.preprocess_wav(samples)
        return voice_encoder.embed_utterance(speech if len(speech) else samples)

    return [
        Peer(
            "CAM++",
            stand_in_model.PATH,
            lambda samples: campplus.embed(session, samples),
            _cosine_to_mean,
        ),
        Peer("Resemblyzer", folder_of("resemblyzer") / "pretrained.pt", resemble, _cosine_to_mean),
        local_wake(),
    ]


def local_wake() -> Peer:
    wake = load_file(folder_of("lwake") / "features.py")
    sys.modules["lwake"] = util.module_from_spec(
        spec_of("lwake")
    )  # for its model, without its recorder

    def wake_features(samples: Floats) -> Any:
        missing = max(_LOCAL_WAKE_LEAST_SAMPLES - len(samples), 0)
        return wake.extract_embedding_features(
            y=np.pad(samples, (missing // 2, missing - missing // 2))
        )

    return Peer(
        "local-wake",
        folder_of("lwake") / "models/speech-embedding.onnx",
        wake_features,
        lambda takes, test: -min(wake.dtw_cosine_normalized_distance(take, test) for take in takes),
        margin_ms=0,
        padding_ms=300,
    )


def _cosine_to_mean(takes: Sequence[Any], test: Any) -> float:
    mean = np.mean(takes, axis=0)
    return float(mean @ test / np.linalg.norm(mean))
