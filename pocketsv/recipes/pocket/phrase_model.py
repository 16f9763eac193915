"""Siohan's HMM, anti-model and silence model, on the phrase network's vectors."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from pocketsv.arrays import Int16, Ints, Whole
from pocketsv.features import frames
from pocketsv.features.speech import Span
from pocketsv.models import decoder, fitting, hmm_training, silence
from pocketsv.models.gaussians import Mixtures, terms_of
from pocketsv.recipes.base import Take
from pocketsv.recipes.pocket import front_end

STATES = 25
FAINT_FRAMES = 1  # a path skimps on the phrase's ends by about this
_UNHEARD_FRAMES, _MOST_UNHEARD_STATES = 7, 4
# Five takes in one sitting vary less than their speaker will, so variances have a high floor.
VARIANCE_FLOOR = 300
_LOWEST_Q8, _HIGHEST_Q8 = -10 << 8, 14 << 8  # of one frame's evidence
_EVIDENCE_LIMITS_Q8 = np.int32(_LOWEST_Q8), np.int32(_HIGHEST_Q8)
_PAUSE_SLACK_FRAMES = 8  # more for each state that is a pause


class PhraseModel:
    def __init__(self, arrays: Mapping[str, Ints]) -> None:
        customer, anti, quiet = (
            Mixtures.from_arrays(arrays, name, front_end.PHRASE_SIZE)
            for name in ("customer", "anti", "silence")
        )
        durations, own_q8 = arrays["durations"], arrays["own_scores"]
        sound = (
            (customer.weights_q15.shape, anti.weights_q15.shape, quiet.states)
            == ((1, STATES), (1, 1), silence.STATES)
            and (durations.shape, own_q8.shape) == ((2, STATES), (STATES,))
            and 0 <= durations.min() <= durations.max() <= decoder.MOST_FRAMES
            and (durations[0] < durations[1]).all()
        )
        if not sound:
            raise ValueError("its phrase model is malformed")
        self.sounds = Mixtures.side_by_side(customer, anti, quiet)
        self.least, self.most = durations.astype(np.int32)
        usual_frames = min(max(int(arrays["frames"].item()), 1), int(self.most.sum()))
        self.usual_frames = usual_frames
        self.longest_frames = min(int(self.most.sum()), 2 * usual_frames)
        self.unheard_states = min(
            _UNHEARD_FRAMES * STATES // usual_frames + 1, _MOST_UNHEARD_STATES
        )
        self.own_q8: list[int] = own_q8.tolist()  # each state's score on the takes themselves

    def outline(self) -> Int16:
        """Frames that say the phrase just as it was enrolled."""
        edges = np.append(0, self.most.cumsum()) * self.usual_frames // self.most.sum()
        rows = np.zeros((self.usual_frames, front_end.PHRASE.stop), np.int16)
        rows[:, front_end.PHRASE] = self.sounds.means[0, :STATES].repeat(np.diff(edges), axis=0)
        return rows


class Found(NamedTuple):
    """A model's best path through some frames."""

    edges: list[int]
    scores_q8: list[int]  # each state's mean evidence
    evidence_q8: Ints  # (states, frames)
    background_q8: Ints  # each frame's score under the anti-model or silence

    @property
    def fit_q8(self) -> int:
        return sum(self.scores_q8) // STATES

    @property
    def span(self) -> Span:
        """At least one frame."""
        stop = max(self.edges[-1], 1)
        return Span(min(self.edges[0], stop - 1), stop)


def terms_from(rows: Int16) -> Whole:
    return terms_of(rows[:, front_end.PHRASE])


def located(takes: Sequence[Take]) -> list[Take]:
    """The takes, with each phrase where a model of those of middling length finds it.

    The end-pointer may add a breath to one take, and lose a syllable of another.
    """
    odd = (len(takes) + 1) // 4
    middling = sorted(takes, key=lambda take: take.phrase.length)[odd : len(takes) - odd]
    model = PhraseModel(train(middling, ()))
    found = [find([model], terms_from(take.rows))[0] for take in takes]
    return [
        take._replace(phrase=each.span.widened(FAINT_FRAMES, len(take.rows)))
        if each.fit_q8 > 0
        else take
        for take, each in zip(takes, found, strict=True)
    ]


def train(takes: Sequence[Take], in_rooms: Sequence[Int16]) -> dict[str, Ints]:
    terms = [terms_from(take.rows) for take in takes]
    room_terms = [terms_from(rows) for rows in in_rooms]
    spoken = np.concatenate(
        [own[take.phrase.slice] for own, take in zip(terms, takes, strict=True)]
    )
    anti = fitting.fit_gmm(spoken, fitting.Shape(1, 1, VARIANCE_FLOOR), 1, 0)
    silences = [
        stretch
        for own, take in zip(terms, takes, strict=True)
        for stretch in silence.stretches(own, take.rows[:, frames.LEVEL], *take.phrase)
    ]
    arrays = {
        **anti.to_arrays("anti"),
        **silence.train(silences, VARIANCE_FLOOR, 0).to_arrays("silence"),
        "own_scores": np.zeros(STATES, np.int16),
        "frames": np.array(len(spoken) // len(takes), np.int16),
    }
    edges = np.array(
        [np.add(t.phrase.start, fitting.even_edges(t.phrase.length, STATES)) for t in takes]
    )
    shape = fitting.Shape(STATES, 1, VARIANCE_FLOOR, tied=True)
    # Segmental K-means. The first pass is loose, since an even split says little of durations.
    for slack, heard in ((2, terms), (0, terms), (0, terms + room_terms)):
        customer = hmm_training.fit_states(heard, list(edges) * (len(heard) // len(takes)), shape)
        arrays |= {**customer.to_arrays("customer"), "durations": _durations(takes, edges, slack)}
        model = PhraseModel(arrays)
        bounds = decoder.Durations(model.least[None], model.most[None])
        paths = [decoder.find(_evidence_q8([model], own)[0], bounds)[0] for own in terms]
        edges = np.array(
            [p.edges if _fits(p) else old for p, old in zip(paths, edges, strict=True)]
        )
    own_q8 = np.sum([_state_scores_q8(path) for path in paths], axis=0) // len(paths)
    arrays["own_scores"] = own_q8.astype(np.int16)
    return arrays


def _durations(takes: Sequence[Take], edges: Ints, slack: int) -> Ints:
    """Half to twice each state's mean. A pause may shrink to nothing, or grow more."""
    total = np.diff(edges).sum(axis=0)
    quiet = sum(
        np.diff(np.append(0, (take.rows[:, front_end.SPEECH] <= 0).cumsum())[edge])
        for take, edge in zip(takes, edges, strict=True)
    )
    pause = 2 * quiet > total
    pause[[0, -1]] = False
    least = np.where(pause, 0, total // ((2 + slack) * len(takes)))
    most = (2 + slack // 2) * total // len(takes) + 2 + _PAUSE_SLACK_FRAMES * pause
    return np.minimum((least, most), [[decoder.MOST_FRAMES - 1], [decoder.MOST_FRAMES]]).astype(
        np.int8
    )


def find(
    models: Sequence[PhraseModel], terms: Whole, cut: tuple[bool, bool] = (False, False)
) -> list[Found]:
    """Each model's best stretch of the frames, and how well it fits.

    `cut` says whether the recording begins, or ends, in speech, as a push-to-talk button leaves it.
    The first or last few states may then lie in imagined frames beyond it, for a fair score.
    """
    evidence_q8, backgrounds_q8 = _evidence_q8(models, terms)
    if any(cut):
        paths = _paths_of_cut(models, evidence_q8, *(_UNHEARD_FRAMES * end for end in cut))
    else:
        paths = decoder.find(evidence_q8, _bounds_of(tuple(models)))
    evenly = [len(terms) * state // STATES for state in range(STATES + 1)]
    return [
        Found(path.edges if _fits(path) else evenly, _state_scores_q8(path), *scores_q8)
        for path, *scores_q8 in zip(paths, evidence_q8.swapaxes(0, 1), backgrounds_q8, strict=True)
    ]


def _paths_of_cut(
    models: Sequence[PhraseModel], heard_q8: Ints, before: int, after: int
) -> list[decoder.Path]:
    count = heard_q8.shape[-1]
    evidence_q8 = np.full((STATES, len(models), before + count + after), _LOWEST_Q8, np.int32)
    evidence_q8[..., before : before + count] = heard_q8
    for index, model in enumerate(models):
        fair_q8 = min(max(sum(model.own_q8) * 5 // (6 * STATES), 0), _HIGHEST_Q8)
        evidence_q8[: model.unheard_states, index, :before] = fair_q8
        evidence_q8[-model.unheard_states :, index, before + count :] = fair_q8
    return [
        path._replace(edges=[min(max(edge - before, 0), count) for edge in path.edges])
        for path in decoder.find(evidence_q8, _bounds_of(tuple(models)))
    ]


def rough_fits_q8(models: Sequence[PhraseModel], rows: Int16, stride: int) -> list[int]:
    """About what `find` would give, from one frame in `stride`, for its square less work."""
    evidence_q8, _ = _evidence_q8(models, terms_from(rows[::-stride][::-1]))
    paths = decoder.find(evidence_q8, _bounds_of(tuple(models), stride))
    return [sum(_state_scores_q8(path)) // STATES for path in paths]


@lru_cache(maxsize=16)
def _bounds_of(models: tuple[PhraseModel, ...], stride: int = 1) -> decoder.Durations:
    least, most = np.array([(m.least, m.most) for m in models]).swapaxes(0, 1)
    return decoder.Durations(least // stride, -(-most // stride))


def evidence_of_q8(model: PhraseModel, terms: Whole) -> Ints:
    """How far each state beats the anti-model or silence: (states, frames)."""
    return _evidence_q8([model], terms)[0][:, 0]


def _evidence_q8(models: Sequence[PhraseModel], terms: Whole) -> tuple[Ints, Ints]:
    """How far each state beats the anti-model or silence: (states, models, frames).

    Also the score of the best of those: (models, frames).
    """
    evidence_q8 = np.empty((STATES, len(models), len(terms)), np.int32)
    backgrounds_q8 = np.empty_like(evidence_q8[0])
    for index, model in enumerate(models):
        scores_q8 = model.sounds.component_scores_q8(terms)[0]
        evidence_q8[:, index] = scores_q8[:STATES]
        np.maximum.reduce(scores_q8[STATES:], out=backgrounds_q8[index])
    evidence_q8 -= backgrounds_q8
    evidence_q8.clip(*_EVIDENCE_LIMITS_Q8, evidence_q8)
    return evidence_q8, backgrounds_q8


def _fits(path: decoder.Path) -> bool:
    return path.score_q8 > decoder.UNREACHABLE // 2


def _state_scores_q8(path: decoder.Path) -> list[int]:
    return path.state_scores_q8 if _fits(path) else [_LOWEST_Q8] * STATES
