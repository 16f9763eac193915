"""Every system's error rates on the same trials, and whom it refuses under the promise."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from pocketsv import limits
from pocketsv.arrays import Floats
from pocketsv.evaluation.manifest import Row
from pocketsv.evaluation.rates import Tradeoff
from pocketsv.evaluation.trials import IMPOSTOR, TARGET, WRONG_PHRASE
from pocketsv.recipes import registry
from pocketsv.recipes.calibration import FALSE_ACCEPTS
from pocketsv.service import admission
from tools import conditions, corpora, stand_in_model
from tools.benchmarks.peers import Peer
from tools.calibration import back_end, gathering, large_trials, ways
from tools.calibration.gathering import Group
from tools.calibration.ways import AS_RECORDED, KITCHEN, Way
from tools.reports import large
from tools.reports.pages import percent, write_table

_TESTS = 2  # of each owner, in each condition: the peers are slow
_CONDITIONS = ("clean", "moved")
_STRANGERS = {IMPOSTOR: limits.DEFAULT_FALSE_ACCEPT}
_WHOLE_PROMISE = {**_STRANGERS, WRONG_PHRASE: back_end.WRONG_WORDS[WRONG_PHRASE]}
_HEADS = ("Clean / moved, %", "Model", "Impostor EER", "Wrong-phrase EER")
_PROMISE_HEADS = ("Owners refused, with strangers under 2%", "And wrong phrases under 1%")


def write(peers: Sequence[Peer]) -> None:
    as_recorded = [_as_recorded(name) for name in corpora.FOUR_SETS]
    own_bytes = admission.model_bytes(registry.choose("pocket"))
    large_bytes = own_bytes + stand_in_model.PATH.stat().st_size
    table = [
        [*_HEADS, *_PROMISE_HEADS],
        _own_row("pocket", own_bytes, gathering.kept(as_recorded)),
        _own_row("large", large_bytes, list(large_trials.gathered(as_recorded))),
        *(_peer_row(peer, [*as_recorded, *_one_channel()]) for peer in peers),
    ]
    write_table("../README.md", "peers", table)


def _as_recorded(name: str) -> Way:
    rows = _fewer_tests(corpora.passwords(name))
    return Way(name, AS_RECORDED, "beside the peers", rows, corpora.load)


def _one_channel() -> Iterator[Way]:
    """A few of the ways in which pocketsv keeps its promise. Fewer can only flatter a peer."""
    kitchen = conditions.measured_room(corpora.ROOT / f"rooms/{KITCHEN}.flac")
    for name in ways.ONE_MICROPHONE:
        rows = _fewer_tests(ways.some(conditions.clean(corpora.passwords(name)), 0, 2, False))
        yield Way(name, "one channel", "", rows, kitchen)
        yield Way(name, "phone band", "", rows, conditions.phone_band())


def _fewer_tests(rows: list[Row]) -> list[Row]:
    return [row for row in rows if row.enrols or corpora.take_number(row) <= _TESTS]


def _own_row(recipe: str, size: int, groups: Sequence[Group]) -> list[str]:
    """By the weights and the threshold of the other three sets."""
    fits = {name: large.without_set(name)[recipe] for name in corpora.FOUR_SETS}
    default = FALSE_ACCEPTS.index(limits.DEFAULT_FALSE_ACCEPT)

    def margins(group: Group, kind: str) -> Floats:
        fitted = fits[group.set]
        scores = fitted.scores(group.trials[kind]) - fitted.thresholds_q8[default] / 256
        return np.append(scores, [-np.inf] * group.unheard[kind])

    return _row(f"pocketsv, `{recipe}`", size, groups, margins, (0, 0))


def _peer_row(peer: Peer, heard: Sequence[Way]) -> list[str]:
    """By the most lenient threshold that keeps the promise on these very trials."""
    groups = [group for way in heard for group in _scored_by(peer, way)]

    def scores(group: Group, kind: str) -> Floats:
        return group.trials[kind]["score"]

    thresholds = [
        max(
            float(np.quantile(scores(group, kind), 1 - share))
            for group in groups
            for kind, share in promise.items()
            if kind in group.trials and (kind == IMPOSTOR or group.kind in _CONDITIONS)
        )
        for promise in (_STRANGERS, _WHOLE_PROMISE)
    ]
    return _row(peer.name, Path(peer.model).stat().st_size, groups, scores, thresholds)


def _row(
    name: str,
    size: int,
    groups: Sequence[Group],
    scores: Callable[[Group, str], Floats],
    thresholds: Sequence[float],
) -> list[str]:
    def figures(group: Group) -> list[float]:
        own = scores(group, TARGET)
        errors = [Tradeoff(own, scores(group, kind)).equal_error() for kind in _WHOLE_PROMISE]
        return [*errors, *(float(np.mean(own < threshold)) for threshold in thresholds)]

    means = [np.mean([figures(g) for g in groups if g.kind == c], axis=0) for c in _CONDITIONS]
    cells = [
        " / ".join(percent(each, digits) for each in pair)
        for pair, digits in zip(np.transpose(means), (1, 1, 0, 0), strict=True)
    ]
    return [name, f"{size / 1e6:.2g} MB", *cells]


def _scored_by(peer: Peer, way: Way) -> list[Group]:
    """The peers have no end-pointer fit for this, so they are lent pocketsv's."""

    def analysed(row: Row) -> object:
        start, stop = conditions.phrase_ms(sound := way.load(row))
        if stop:
            sound = sound.between(start - peer.margin_ms, stop + peer.margin_ms)
        return peer.analyse(np.pad(sound.samples, peer.padding_ms * sound.rate // 1000))

    owners = {takes[0]: list(map(analysed, takes)) for takes in gathering.takes_of(way.rows)}
    found: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for test in (row for row in way.rows if not row.enrols):
        heard = analysed(test)
        for owner, kind in gathering.met(test, list(owners), way.rivals):
            found[test.condition][kind].append(peer.compare(owners[owner], heard))
    return [
        Group(
            way.set,
            condition if way.kind == AS_RECORDED else way.kind,
            way.detail,
            {kind: {"score": np.array(scores)} for kind, scores in kinds.items()},
            {},
        )
        for condition, kinds in found.items()
    ]
