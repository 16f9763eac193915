"""Each stage's integer output, as docs/porting.md names it. As a program, it freezes them."""

from pathlib import Path
from typing import Any

import numpy as np

import pocketsv
from pocketsv import container
from pocketsv.arrays import Int16, Ints
from pocketsv.audio import files
from pocketsv.engine import analysis
from pocketsv.features import frames, logmel, speech
from pocketsv.recipes.pocket import (
    front_end,
    gain,
    layers,
    model,
    password,
    phrase_check,
    phrase_model,
    voice_check,
)
from pocketsv.shipped import examples

FOLDER = Path(__file__).parents[1] / "tests/vectors"
KIND = "vectors"
_CUT_FRAMES = slice(18, -24)  # into the speech, at both ends
_FAINT_DB_Q1 = 50
_RATE = 16000


def stages(voiceprint: pocketsv.Voiceprint, bands: Int16) -> tuple[dict[str, int], dict[str, Ints]]:
    """The fields and arrays of one attempt."""
    recipe, owner = voiceprint.recipe, voiceprint.model
    rows = front_end.FrontEnd(_RATE).feed_bands(bands, last=True)
    utterances = speech.utterances(recipe.speech(rows), recipe.frame_ms, analysis.INNER_PAUSE_MS)
    spoken = speech.Span(utterances[0].start, utterances[-1].stop)
    (match,) = recipe.match([owner], rows, spoken)
    searched, cut = password.searched_for(spoken, len(rows))
    (found,) = phrase_check.find([owner.phrase], rows[searched.slice], cut)
    arrays = {
        "bands": bands,
        "level": rows[:, frames.LEVEL],
        "inputs": rows[:, front_end.INPUTS],
        **_phrase_layers(bands),
        "sounds": rows[:, front_end.PHRASE],
        "speech": rows[:, front_end.SPEECH],
        "voicing": rows[:, front_end.VOICING],
        "pitch": rows[:, front_end.PITCH],
        "spoken": np.array(spoken),
        "background": found.background_q8,
        "evidence": found.evidence_q8,
        "edges": np.array(found.edges),
        "state_scores": np.array(found.scores_q8),
    }
    if "voice_ratio" in match.terms_q8:
        said = found.span.widened(phrase_model.FAINT_FRAMES, searched.length)
        heard = voice_check.with_margin(rows[searched.slice], said)
        arrays |= _voice_stages(owner.voice.equaliser.inputs(heard))
    return {**match.terms_q8, "score": match.score_q8}, {n: _small(a) for n, a in arrays.items()}


def _phrase_layers(bands: Int16) -> dict[str, Ints]:
    """For the steps that lie wholly in the audio."""
    inputs, stack = gain.Gain().feed(bands[: len(bands) // 2 * 2]), model.load().phrase
    names = [*range(len(stack) - 1), "head"]
    inputs, first = np.concatenate((gain.PAUSE, inputs)), len(gain.PAUSE) // 2
    return {
        f"phrase.{name}": layers.Run(stack[: index + 1]).feed(inputs)[first:]
        for index, name in enumerate(names)
    }


def _voice_stages(inputs: Int16) -> dict[str, Ints]:
    encoder = model.load().voice
    shares_q16 = encoder.shares_q16(features := encoder.features(inputs))
    return {
        "voice.inputs": inputs,
        "voice.features": features,
        "voice.shares": shares_q16,
        "voice.pooled": encoder.pooled(features, shares_q16),
        "voice.vectors": encoder.embed(inputs).vectors,
    }


def _small(array: Ints) -> Ints:
    most = np.abs(array).max()
    return array.astype(np.int8 if most < 1 << 7 else np.int16 if most < 1 << 15 else np.int32)


def differences() -> dict[str, list[str]]:
    """For each frozen attempt, the stages that come out otherwise on this machine."""
    voiceprint = pocketsv.Voiceprint.from_bytes((FOLDER / "voiceprint.bin").read_bytes())
    found = {}
    for path in sorted(set(FOLDER.glob("*.bin")) - {FOLDER / "voiceprint.bin"}):
        fields, arrays = container.unpack(path.read_bytes(), KIND)
        own_fields, own_arrays = stages(voiceprint, arrays["bands"].astype(np.int16))
        frozen = {**fields, **arrays}
        own: dict[str, Any] = {"kind": KIND, **own_fields, **own_arrays}
        found[path.stem] = [
            name
            for name in own | frozen
            if name not in own or name not in frozen or not np.array_equal(own[name], frozen[name])
        ]
    return found


def main() -> None:
    voiceprint = pocketsv.enroll(examples.TAKES)
    (FOLDER / "voiceprint.bin").write_bytes(voiceprint.to_bytes(takes=False))
    attempts = {
        Path(path).stem: logmel.bands_of(*files.read(path))
        for path in (examples.OWNER, examples.IMPOSTOR, examples.WRONG_PHRASE)
    }
    owner = attempts["owner"]
    faint, pause = owner[25:35] - _FAINT_DB_Q1, np.tile(owner[:10], (9, 1))
    attempts |= {
        "cut": owner[_CUT_FRAMES],
        "hurried": owner[::3],
        "late": np.concatenate((owner[:10], faint, pause, owner)),
    }
    for name, bands in attempts.items():
        (FOLDER / f"{name}.bin").write_bytes(container.pack(KIND, *stages(voiceprint, bands)))


if __name__ == "__main__":
    main()
