"""The training speech on one timeline of 10 ms frames, which every augmented copy shares."""

import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
from scipy import ndimage

from pocketsv.arrays import Flags, Floats, Int16, Ints
from pocketsv.features import logmel, spectrum
from tools.training import pitch

RATE = 16000
HOP = RATE // 100
LEAD_FRAMES, TAIL_FRAMES = 16, 28  # silence around each clip, for noise and echoes to fill
NO_SPEAKER = -1


@dataclass(frozen=True)
class Corpus:
    samples: Int16
    bounds: Ints  # clip i is frames bounds[i] to bounds[i + 1]
    speaker: Ints  # of each clip; NO_SPEAKER for the empty clips that become pure noise
    word: Ints  # of each clip; 0 if unlabelled
    path: "np.ndarray[tuple[int], np.dtype[np.str_]]"
    speaker_name: "np.ndarray[tuple[int], np.dtype[np.str_]]"
    pitch_hz: Floats  # of each speaker
    melody_hz: Floats  # of each frame; model-labelled by `pitch.track_hz`
    speech: Flags  # of each frame; model-labelled, from the clean clip's energy

    def clip(self, index: "int | np.intp") -> Floats:
        first, stop = self.bounds[index : index + 2] * HOP
        return np.asarray(self.samples[first:stop] / np.float32(32768))


def read_sound(path: Path) -> Floats:
    samples, rate = soundfile.read(path, dtype="float32")
    if rate != RATE or samples.ndim != 1:
        raise SystemExit(f"{path} is not 16 kHz mono: convert it first")
    return np.asarray(samples)


def load(folder: Path, work: Path) -> Corpus:
    """From every manifest in `folder`."""
    if not (cache := work / "corpus.npz").exists():
        work.mkdir(parents=True, exist_ok=True)
        partial = cache.with_suffix(".partial.npz")
        np.savez(partial, **vars(_decode(folder)))
        partial.replace(cache)
    with np.load(cache) as arrays:
        return Corpus(**arrays)


def _decode(folder: Path) -> Corpus:
    rows: list[dict[str, str]] = []
    for manifest in sorted(folder.glob("*.csv")):
        with manifest.open(newline="", encoding="utf-8-sig") as file:
            rows += csv.DictReader(file)
    if not rows:
        raise SystemExit(f"{folder} holds no manifest: add one with path,speaker,phrase")
    names, speaker = np.unique([row["speaker"] for row in rows], return_inverse=True)
    word = np.unique(["", *(row["phrase"] for row in rows)], return_inverse=True)[1][1:]
    clips, speech, melodies = [], [], []
    pitches: list[list[Floats]] = [[] for _ in names]
    for row, owner in zip(rows, speaker, strict=True):
        sound = read_sound(folder / row["path"])
        sound *= 0.9 / max(float(np.abs(sound).max()), 1e-6)
        tail = TAIL_FRAMES * HOP + -len(sound) % (2 * HOP)
        padded = np.pad(sound, (LEAD_FRAMES * HOP, tail))
        clips.append((padded * 32767).astype(np.int16))
        speech.append(_speech_frames(padded))
        melody = np.where(speech[-1], pitch.track_hz(padded, RATE, len(speech[-1])), pitch.UNVOICED)
        melodies.append(melody)
        pitches[owner].append(melody[melody > 0])
    empty = len(rows) // 25 + 1
    clips += [np.zeros(200 * HOP, np.int16)] * empty
    speech += [np.zeros(200, bool)] * empty
    voiced = [np.concatenate(found) for found in pitches]
    return Corpus(
        samples=np.concatenate(clips),
        bounds=np.cumsum([0, *map(len, speech)]),
        speaker=np.pad(speaker, (0, empty), constant_values=NO_SPEAKER),
        word=np.pad(word, (0, empty)),
        path=np.array([row["path"] for row in rows] + [""] * empty),
        speaker_name=names,
        pitch_hz=np.array([np.median(found) if len(found) else 160 for found in voiced]),
        melody_hz=np.pad(np.concatenate(melodies), (0, 200 * empty)),
        speech=np.concatenate(speech),
    )


def _speech_frames(padded: Floats) -> Flags:
    bands = spectrum.BandStream(logmel.filter_bank(RATE)).feed(np.pad(padded, (0, 3 * HOP)))
    level_db = 10 * np.log10(bands[:, 3:].sum(axis=1) + 1e-16)
    peak, floor = level_db.max(), np.percentile(level_db[LEAD_FRAMES:-TAIL_FRAMES], 3)
    loud = level_db > np.clip(floor + 8, peak - 36, peak - 20)
    joined = ndimage.binary_closing(loud, np.ones(9))
    return np.asarray(ndimage.binary_opening(joined, np.ones(7)))
