"""Whether takes hold the same words, all of them and nothing else, in the same voice."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from pocketsv import fixed, limits
from pocketsv.arrays import Flags, Ints, median, median_high
from pocketsv.decision import Reason
from pocketsv.engine import analysis
from pocketsv.engine.take_checks import Fault, cut_off, edge_share
from pocketsv.engine.voiceprint import Voiceprint
from pocketsv.features import frames
from pocketsv.models import decoder, fitting
from pocketsv.recipes.base import PasswordRecipe, Recipe, Take

_UNLIKE_SHARE = 0.47  # of the other takes' likeness
_MARGIN_MS = 160
_STATES = 25
_UNIT = 128
_STEP_MS, _RUN_STEPS = 20, 7  # any one sound is in most phrases, and a run of them is not
_WITNESSES = 4  # of the other takes, so that the work does not grow with their square
_PEAK_DB, _STRESSED_DB, _VOWEL_DB, _FAINT_DB = 5, 8, 15, 25  # under a take's peak
_UNSTRESSED_STEPS = 10  # either side of the stressed syllables, which vary most between takes
_SHARED_PEAK_SHARE = 0.3
_TALK_IN_MOST_MS, _TALK_IN_ONE_MS = 160, 500
_TRIMMED_EDGE_SHARE, _VERY_SHORT_SHARE, _WORD_MS = 0.3, 0.56, 320

_ANYWAY = "if it is theirs, with a cold or a new microphone, use --anyway"
_ADDED_PROBLEMS = {
    Reason.WRONG_PHRASE: "sounds like another phrase than was enrolled: say the same words",
    Reason.WRONG_VOICE: f"sounds like another voice than was enrolled: {_ANYWAY}",
    Reason.NO_MATCH: f"sounds like another voice or phrase than was enrolled: {_ANYWAY}",
}


class _Speech(NamedTuple):
    """A take's phrase, in steps of _STEP_MS."""

    sounds: Ints
    depth_db: Ints  # under its peak
    talking: Flags


def _speech_of(recipe: PasswordRecipe[Any], take: Take) -> _Speech:
    steps = slice(*take.phrase, _STEP_MS // recipe.frame_ms)
    level_q2 = take.rows[steps, frames.LEVEL]
    sounds = fixed.rescale(recipe.sounds(take)[steps], _UNIT)
    return _Speech(sounds, (level_q2.max() - level_q2) // 4, recipe.speech(take.rows)[steps])


def _with_witnesses(
    recipe: PasswordRecipe[Any], stored: Sequence[Take], takes: Sequence[Take]
) -> Iterator[tuple[_Speech, list[_Speech]]]:
    """Each new take, and a few others to compare it with."""
    spoken = [_speech_of(recipe, take) for take in (*stored[-_WITNESSES:], *takes)]
    for index in range(len(spoken) - len(takes), len(spoken)):
        yield spoken[index], [*spoken[:index], *spoken[index + 1 :]][:_WITNESSES]


def cut_short(
    recipe: PasswordRecipe[Any], stored: Sequence[Take], takes: Sequence[Take]
) -> Fault | None:
    """A trimmed word also fills its file, so the take must lack loud sounds that others have."""
    usual = median_high(take.phrase.length for take in stored or takes)
    for index, (own, witnesses) in enumerate(_with_witnesses(recipe, stored, takes)):
        take = takes[index]
        ends = analysis.ends_broken_into(take.phrase, len(take.rows), usual, recipe.frame_ms)
        if not ends or _is_shared(recipe, own, witnesses).mean() < 0.5:
            continue
        lacks = median([_lacking(recipe, own, other) for other in witnesses])
        end, share = analysis.ENDS[int(lacks.argmax())], lacks.max()
        if end in ends and share >= _least_lacking(take, end, usual, recipe.frame_ms):
            return Fault(index, cut_off(end))
    return None


def _least_lacking(take: Take, end: str, usual_frames: int, frame_ms: int) -> float:
    """The share that shows a cut. Trimming leaves a faint end, and may take a faint syllable."""
    abrupt = edge_share(take, end) > _TRIMMED_EDGE_SHARE
    if abrupt and end == "end":
        return 0.25
    if abrupt or take.phrase.length < _VERY_SHORT_SHARE * usual_frames:
        return 0.5
    return 0.7 if (usual_frames - take.phrase.length) * frame_ms >= _WORD_MS else np.inf


def _lacking(recipe: PasswordRecipe[Any], own: _Speech, other: _Speech) -> list[float]:
    """The share of the other's loud sounds that this take lacks: in its first half, and second."""
    lacking = ~_is_shared(recipe, other, [own])[other.depth_db < _VOWEL_DB]
    return [float(half.sum()) / max(len(half), 1) for half in np.array_split(lacking, 2)]


def talked_over(
    recipe: PasswordRecipe[Any], stored: Sequence[Take], takes: Sequence[Take]
) -> Fault | None:
    talk_ms = [_talk_ms(recipe, *each) for each in _with_witnesses(recipe, stored, takes)]
    in_most = len(takes) >= limits.LEAST_TAKES and median_high(talk_ms) >= _TALK_IN_MOST_MS
    if in_most or max(talk_ms) >= _TALK_IN_ONE_MS:
        problem = "has other talk behind it: record it where nobody else is talking"
        return Fault(int(np.argmax(talk_ms)), problem)
    return None


def _talk_ms(recipe: PasswordRecipe[Any], own: _Speech, witnesses: Sequence[_Speech]) -> int:
    """Talk behind goes on either side of the phrase, is fainter, and differs from take to take."""
    shared = _is_shared(recipe, own, witnesses)
    if shared[own.depth_db < _PEAK_DB].mean() < _SHARED_PEAK_SHARE:
        return 0  # other words altogether
    (phrase,) = (shared & (own.depth_db < _STRESSED_DB)).nonzero()
    talk = own.talking & ~shared & (own.depth_db >= _PEAK_DB) & (own.depth_db < _FAINT_DB)
    talk[max(phrase[0] - _UNSTRESSED_STEPS, 0) : phrase[-1] + _UNSTRESSED_STEPS + 1] = False
    return _STEP_MS * int(np.count_nonzero(talk)) // recipe.talk_tolerance


def _is_shared(recipe: PasswordRecipe[Any], own: _Speech, others: Sequence[_Speech]) -> Flags:
    """Whether the run of sounds around each step is somewhere in most of the others."""
    best_q8 = []
    for other in others:
        cosines_q14 = fixed.product(own.sounds, other.sounds.T, 2 * _UNIT**2)
        (rows, columns), padded = cosines_q14.shape, np.pad(cosines_q14, _RUN_STEPS // 2, "edge")
        runs_q14 = sum(padded[at : at + rows, at : at + columns] for at in range(_RUN_STEPS))
        best_q8.append(np.max(runs_q14, axis=1) // (_RUN_STEPS << 6))
    return np.asarray(median(best_q8) >= recipe.shared_likeness_q8)


def other_words(
    recipe: PasswordRecipe[Any], stored: Sequence[Take], takes: Sequence[Take]
) -> Fault | None:
    likeness_q8 = likenesses_q8(recipe, [*stored, *takes])
    least_q8 = max(recipe.least_likeness_q8, _UNLIKE_SHARE * median_high(likeness_q8))
    odd = int(np.argmin(new_q8 := likeness_q8[len(stored) :]))
    if new_q8[odd] < least_q8:
        return Fault(odd, "sounds like another phrase than the rest: say the same words each time")
    return None


def other_voice(recipe: Recipe[Any], takes: Sequence[Take]) -> Fault | None:
    if len(takes) < limits.LEAST_TAKES or (odd := recipe.take_in_another_voice(takes)) is None:
        return None
    return Fault(odd, "sounds like another voice than the rest: one person must say every take")


def unlike_stored(earlier: Voiceprint, takes: Sequence[Take], anyway: bool) -> Fault | None:
    recipe = earlier.recipe
    matches = [recipe.match([earlier.model], take.rows, take.phrase)[0] for take in takes]
    for index, reason in recipe.faults_of_added(matches):
        if reason is Reason.WRONG_PHRASE or not anyway:
            return Fault(index, _ADDED_PROBLEMS[reason])
    return None


def likenesses_q8(recipe: PasswordRecipe[Any], takes: Sequence[Take]) -> list[int]:
    """For each take, the median cosine with which it and another follow each other's sounds."""
    sounds = [fixed.rescale(recipe.sounds(take), _UNIT) for take in takes]
    outlines = np.stack(
        [_outline(own[t.phrase.slice]) for own, t in zip(sounds, takes, strict=True)], 1
    )
    pace = np.array([[take.phrase.length] for take in takes])
    most = np.minimum(2 * pace // _STATES + 2, decoder.MOST_FRAMES).repeat(_STATES, 1)
    durations = decoder.Durations(
        np.diff(np.arange(_STATES + 1) * pace // (3 * _STATES)).clip(0, most - 1), most
    )
    follows_q11 = []
    for own, take in zip(sounds, takes, strict=True):
        around = own[take.phrase.widened(_MARGIN_MS // recipe.frame_ms, len(own)).slice]
        cosines_q11 = fixed.product(outlines, around.T, 2 * _UNIT**2).astype(np.int32) >> 3
        follows_q11.append(
            [max(p.score_q8 // _STATES, 0) for p in decoder.find(cosines_q11, durations)]
        )
    mutual_q8 = (np.add(follows_q11, np.transpose(follows_q11)) >> 4).tolist()
    return [median_high(row[:index] + row[index + 1 :]) for index, row in enumerate(mutual_q8)]


def _outline(sounds: Ints) -> Ints:
    edges = fitting.even_edges(len(sounds), _STATES)
    return fixed.rescale(np.add.reduceat(sounds, edges[:-1]), _UNIT)
