"""Every system's equal error rates, on the same trials."""

import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import pocketsv
from pocketsv.evaluation.report import by_condition
from pocketsv.evaluation.trials import Trial
from pocketsv.recipes import registry
from pocketsv.service import admission
from tools import conditions, corpora
from tools.benchmarks.peers import Peer
from tools.reports.pages import percent

_MARGIN_MS = 200


def compare(peers: Sequence[Peer]) -> tuple[list[list[str]], float]:
    """A table, and the longest that `evaluate` took on a set."""
    trials: dict[str, list[list[Trial]]] = {
        name: [] for name in ("pocketsv", *(p.name for p in peers))
    }
    longest = 0.0
    for name in corpora.SETS:
        started = time.perf_counter()
        own = pocketsv.evaluate(corpora.ROOT / "passwords" / name / "manifest.csv").run.trials
        longest = max(longest, time.perf_counter() - started)
        trials["pocketsv"].append(own)
        for peer in peers:
            trials[peer.name].append(_rescored_by(peer, name, own))
    sizes = [
        admission.model_bytes(registry.choose("pocket")),
        *(Path(p.model).stat().st_size for p in peers),
    ]
    table = [
        [
            "Equal error rate, %",
            "Model",
            "Impostor",
            "Impostor, moved",
            "Wrong phrase",
            "Wrong phrase, moved",
        ]
    ]
    for (name, sets), size in zip(trials.items(), sizes, strict=True):
        measured = [by_condition(each, resamples=0) for each in sets]
        means = [
            float(np.mean([each[condition].figures[key].value for each in measured]))
            for key in ("impostor_eer", "wrong_phrase_eer")
            for condition in ("clean", "moved")
        ]
        table.append([name, f"{size / 1e6:.2g} MB", *map(percent, means)])
    return table, longest


def _rescored_by(peer: Peer, name: str, trials: list[Trial]) -> list[Trial]:
    """The peers have no end-pointer fit for this, so they are lent pocketsv's."""
    analysed = {}
    takes: dict[tuple[str, str], list[object]] = {}
    for row in corpora.passwords(name):
        sound = corpora.load(row)
        start, stop = conditions.phrase_ms(sound)
        analysed[row] = peer.analyse(
            (sound.between(start - _MARGIN_MS, stop + _MARGIN_MS) if stop else sound).samples
        )
        if row.enrols:
            takes.setdefault((row.speaker, row.phrase), []).append(analysed[row])
    return [
        t._replace(score=peer.compare(takes[t.owner.speaker, t.owner.phrase], analysed[t.test]))
        for t in trials
    ]
