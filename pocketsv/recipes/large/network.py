"""CAM++ through sherpa-onnx: from speech to a vector that says who spoke."""

import os
import threading
from functools import cache
from typing import Any

import numpy as np

from pocketsv import cost
from pocketsv.arrays import Floats, Int16, Ints
from pocketsv.audio import files
from pocketsv.errors import ModelError
from pocketsv.recipes import calibration
from pocketsv.recipes.large import model_file
from pocketsv.shipped import examples

RATE = 16000
SIZE, LENGTH = 192, 1024  # of a vector
_MULTIPLY_ADDS_A_SAMPLE = 35_000  # counted from the network's convolutions
_PEAK = 0.5  # the features have a floor, so loudness would count
_LEAST_SAMPLES = RATE * 3 // 10
_MOST_SAMPLES = 6 * RATE  # at once, since each second takes some megabytes
_SAME_MODEL_COSINE = 0.99
_METADATA = (b"3d-speaker", b"output_dim", b"sample_rate", b"normalize_samples", b"language")
_METADATA_BYTES = 1 << 16
_loading = threading.Lock()


class Network:
    """Safe to share between threads."""

    def __init__(self, path: str) -> None:
        sherpa = model_file.from_extra("sherpa_onnx")
        _check_metadata(path)
        config = sherpa.SpeakerEmbeddingExtractorConfig(model=path, num_threads=1)
        try:
            self._extractor: Any = sherpa.SpeakerEmbeddingExtractor(config)
        except RuntimeError as error:
            raise _not_the_model(path) from error

    def embed(self, samples: "Floats | Int16") -> Ints:
        """`samples` are at RATE, on any scale."""
        samples = np.resize(samples, max(len(samples), _LEAST_SAMPLES)).astype(np.float32)
        samples *= _PEAK / max(float(np.abs(samples).max()), 1e-9)
        pieces = np.array_split(samples, -(-len(samples) // _MOST_SAMPLES))
        return np.asarray(np.rint(LENGTH * _unit(sum(map(self._direction, pieces)))), np.int64)

    def answer_to_example(self) -> Ints:
        return self.embed(files.read(examples.OWNER).resampled(RATE).samples)

    def _direction(self, samples: Floats) -> Floats:
        stream = self._extractor.create_stream()
        stream.accept_waveform(RATE, samples)
        stream.input_finished()
        return _unit(np.array(self._extractor.compute(stream)))


def charge(samples: int) -> None:
    cost.charge(_MULTIPLY_ADDS_A_SAMPLE * samples)


def load() -> Network:
    with _loading:
        return recognised(model_file.find())


@cache
def recognised(path: str) -> Network:
    """The thresholds hold for one model. It is known by its answer, so any faithful export does."""
    network = Network(path)
    try:
        answer = network.answer_to_example()
    except RuntimeError as error:
        raise _not_the_model(path) from error
    known = calibration.load("large")["answer_to_example"]
    if len(answer) != SIZE or answer @ known < _SAME_MODEL_COSINE * LENGTH**2:
        raise _not_the_model(path)
    return network


def _check_metadata(path: str) -> None:
    """sherpa-onnx ends the whole process if a key is missing. They follow the weights."""
    try:
        with open(path, "rb") as file:
            file.seek(max(os.path.getsize(path) - _METADATA_BYTES, 0))
            tail = file.read()
    except OSError as error:
        raise ModelError(f"cannot read {path} ({error.strerror}): check its mode") from error
    if not all(word in tail for word in _METADATA):
        raise _not_the_model(path)


def _not_the_model(path: str) -> ModelError:
    return ModelError(
        f"{path} is not the voice model that the thresholds hold for: use {model_file.NAME},"
        " which `pocketsv fetch-model` downloads"
    )


def _unit(vector: Any) -> Floats:
    return np.asarray(np.nan_to_num(vector / max(float(np.linalg.norm(vector)), 1e-9)))
