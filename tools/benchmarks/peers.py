"""The systems that users choose between today, each behind the same two calls."""

import sys
import warnings
from collections.abc import Callable, Sequence
from importlib import import_module, util
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pocketsv.arrays import Floats
from tools.benchmarks import campplus

CAMPPLUS_FILE = Path(sys.prefix) / "campplus.onnx"
_LOCAL_WAKE_LEAST_SAMPLES = 12400


class Peer(NamedTuple):
    name: str
    model: Path
    analyse: Callable[[Floats], Any]
    compare: Callable[[Sequence[Any], Any], float]  # the takes' analyses with a test's


def load_all() -> list[Peer]:
    warnings.simplefilter("ignore")
    if not CAMPPLUS_FILE.exists():
        _export_campplus()
    session = campplus.open_session(str(CAMPPLUS_FILE))
    resemblyzer = import_module("resemblyzer")
    voice_encoder = resemblyzer.VoiceEncoder("cpu", verbose=False)

    def resemble(samples: Floats) -> Any:
        speech = resemblyzer.preprocess_wav(samples)
        return voice_encoder.embed_utterance(speech if len(speech) else samples)

    return [
        Peer(
            "CAM++",
            CAMPPLUS_FILE,
            lambda samples: campplus.embed(session, samples),
            _cosine_to_mean,
        ),
        Peer("Resemblyzer", _folder("resemblyzer") / "pretrained.pt", resemble, _cosine_to_mean),
        local_wake(),
    ]


def local_wake() -> Peer:
    wake = _load_file(_folder("lwake") / "features.py")
    sys.modules["lwake"] = util.module_from_spec(
        _spec("lwake")
    )  # for its model, without its recorder

    def wake_features(samples: Floats) -> Any:
        missing = max(_LOCAL_WAKE_LEAST_SAMPLES - len(samples), 0)
        return wake.extract_embedding_features(
            y=np.pad(samples, (missing // 2, missing - missing // 2))
        )

    return Peer(
        "local-wake",
        _folder("lwake") / "models/speech-embedding.onnx",
        wake_features,
        lambda takes, test: -min(wake.dtw_cosine_normalized_distance(take, test) for take in takes),
    )


def _cosine_to_mean(takes: Sequence[Any], test: Any) -> float:
    mean = np.mean(takes, axis=0)
    return float(mean @ test / np.linalg.norm(mean))


def _export_campplus() -> None:
    torch, senko = import_module("torch"), _folder("senko")
    network = _load_file(senko / "camplusplus.py").CAMPPlus(embedding_size=192)
    network.load_state_dict(torch.load(next(senko.glob("models/speech_campplus*/*.pt")), "cpu"))
    del network.xvector.dense.nonlinear.relu  # the published network has none after its embedding
    torch.onnx.export(
        network.eval(), torch.zeros(1, 200, 80), CAMPPLUS_FILE,
        input_names=["frames"], dynamic_axes={"frames": {1: "time"}}, dynamo=False,
    )  # fmt: skip


def _spec(package: str) -> Any:
    return util.find_spec(package)


def _folder(package: str) -> Path:
    return Path(_spec(package).origin).parent


def _load_file(path: Path) -> Any:
    """One module, without the rest of its package and all that that imports."""
    spec: Any = util.spec_from_file_location(path.stem, path)
    module = util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
