"""The default recipe's error rates, its promise, and what each term is worth."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
import soundfile

from pocketsv import limits
from pocketsv.decision import Reason
from pocketsv.evaluation import plots
from pocketsv.evaluation.manifest import Row
from pocketsv.evaluation.rates import Tradeoff
from pocketsv.evaluation.report import by_condition
from pocketsv.evaluation.trials import IMPOSTOR, TARGET, WRONG_PHRASE, Run, Trial
from pocketsv.recipes import registry
from pocketsv.recipes.calibration import FALSE_ACCEPTS
from pocketsv.recipes.pocket import Pocket
from tools import conditions, corpora, held_out_sets
from tools.calibration import fusion, groups
from tools.reports.pages import DOCS, percent, write_table
from tools.training import corpus as training_corpus
from tools.training import held_out

CONDITIONS = ("clean", "moved")
_REMOVED = {
    "Nothing": (),
    "The HMM and anti-model (`hmm`, the stretches)": ("hmm", "worst_stretch", "worst_of_sentence"),
    "The worst stretch": ("worst_stretch", "worst_of_sentence"),
    "The takes' own HMM score": ("own_hmm",),
    "The shallow source model": ("source_model",),
    "The simulated rooms' voice": ("voice_in_rooms", "rooms_by_drop"),
    "The voice by parts": fusion.PART_TERMS,
    "The spread among the takes": ("among_takes",),
    "The cohort": ("cohort_of_test", "cohort_of_owner"),
    "Signal quality": (*fusion.QUALITY_TERMS, "voice_by_drop", "rooms_by_drop"),
    "The channel's share, and the takes' agreement": (
        "channel",
        "colour",
        "strong_channel",
        "agreement",
    ),
    "Phrase length": ("length",),
    "The change of pace": fusion.PACE_TERMS,
}


def run(rows: Sequence[Row], load: conditions.Loader = corpora.load) -> Run:
    return Run(rows, Pocket(), limits.DEFAULT_FALSE_ACCEPT, load=load, keep_terms=True)


@cache
def natural(name: str) -> Run:
    return run(corpora.passwords(name))


def is_impostor(trial: Trial) -> bool:
    return trial.kind == IMPOSTOR and trial.owner.sex == trial.test.sex


def accepted(trials: Sequence[Trial]) -> float:
    return float(np.mean([trial.reason is Reason.ACCEPTED for trial in trials]))


def write() -> None:
    sets = {name: natural(name).trials for name in corpora.SETS}
    even = [
        [
            t
            for t in trials
            if not (corpora.is_odd(t.owner.speaker) or corpora.is_odd(t.test.speaker))
        ]
        for trials in sets.values()
    ]
    header = [
        "Clean / moved, %",
        "Impostor EER",
        "Wrong-phrase EER",
        "Owners refused",
        "Impostors in",
        "Wrong phrases in",
        "Near misses in",
    ]
    rows = [[f"`{name}`", *_cells([trials])] for name, trials in sets.items()]
    rows += [["**Mean**", *_cells(list(sets.values()))], ["Mean, even speakers", *_cells(even)]]
    write_table("accuracy.md", "sets", [header, *rows])

    figure = plots.new_figure(13, 4.6)
    for axes, (name, trials) in zip(figure.subplots(1, 3), sets.items(), strict=True):
        measured = by_condition(trials, resamples=0)
        curves = {
            f"{kind.replace('_', ' ')}, {c}": measured[c].tradeoffs[kind]
            for kind in (IMPOSTOR, WRONG_PHRASE)
            for c in measured
        }
        plots.draw_det(axes, curves, name)
    (DOCS / "det-passwords.png").write_bytes(plots.to_png(figure))
    _write_promise(sets)
    _write_people(sets)


def _cells(sets: Sequence[Sequence[Trial]]) -> list[str]:
    def near(trial: Trial) -> bool:
        return {trial.owner.phrase, trial.test.phrase} in corpora.NEAR_MISSES

    values: list[list[list[float]]] = []
    for trials in sets:
        values.append([])
        for name, condition in by_condition(trials, resamples=0).items():
            own = [trial for trial in trials if trial.test.condition == name]
            wrong = [trial for trial in own if trial.kind == WRONG_PHRASE]
            kinds = (
                list(filter(is_impostor, own)),
                [t for t in wrong if not near(t)],
                list(filter(near, wrong)),
            )
            figures = [
                condition.figures[key].value
                for key in ("impostor_eer", "wrong_phrase_eer", "owners_refused")
            ]
            values[-1].append(figures + [accepted(kind) if kind else np.nan for kind in kinds])
    means = np.ma.masked_invalid(values).mean(axis=0).filled(np.nan).T
    return ["" if np.isnan(pair).all() else " / ".join(map(percent, pair)) for pair in means]


def _write_promise(sets: dict[str, list[Trial]]) -> None:
    room = soundfile.read(corpora.ROOT / "rooms/binaural_office.flac", dtype="float32")[0]
    clean = [conditions.clean(corpora.passwords(name)) for name in sets]
    ways = {
        name: [[t for t in trials if t.test.condition == name] for trials in sets.values()]
        for name in CONDITIONS
    }
    ways["three takes"] = [run(conditions.three_takes(rows)).trials for rows in clean]
    ways["all in one measured room"] = [
        run(rows, conditions.through(room, 25)).trials for rows in clean
    ]
    ways["all at 8 kHz"] = [run(rows, conditions.telephone).trials for rows in clean]
    table = [
        ["Promised, %", *(f"{100 * share:g}" for share in FALSE_ACCEPTS), "Owners refused at 2%"]
    ]
    for name, runs in ways.items():
        scores = [256 * np.array([t.score for t in trials if is_impostor(t)]) for trials in runs]
        cells = []
        for share in FALSE_ACCEPTS:
            judged = scores if share >= 0.01 else [np.concatenate(scores)]
            cells.append(
                percent(
                    max(float(np.mean(each >= Pocket().threshold_q8(share))) for each in judged), 2
                )
            )
        refused = 1 - np.mean(
            [accepted([t for t in trials if t.kind == TARGET]) for trials in runs]
        )
        table.append([name.capitalize().replace("khz", "kHz"), *cells, percent(float(refused))])
    write_table("accuracy.md", "promise", table)


def _write_people(sets: dict[str, list[Trial]]) -> None:
    seconds = {
        owner: made.phrase_seconds
        for name in sets
        for owner, made in natural(name).voiceprints.items()
        if made
    }
    words = [trial for name in ("mandarin", "arabic") for trial in sets[name]]
    subsets: dict[str, tuple[list[Trial], Callable[[Trial], bool]]] = {
        "Women (`english`)": (sets["english"], lambda t: t.owner.sex == "f"),
        "Men (`english`)": (sets["english"], lambda t: t.owner.sex == "m"),
        "Words under 0.6 s": (words, lambda t: seconds.get(t.owner, 9) < 0.6),
        "Words of 0.6 to 0.8 s": (words, lambda t: 0.6 <= seconds.get(t.owner, 9) < 0.8),
        "Words of 0.8 s or more": (words, lambda t: seconds.get(t.owner, 0) >= 0.8),
    }
    table = [["Clean / moved, %", "Impostor EER", "Owners refused", "Impostors in"]]
    for name, (trials, wanted) in subsets.items():
        cells = _cells(
            [[t for t in trials if wanted(t) and (t.kind != IMPOSTOR or is_impostor(t))]]
        )
        table.append([name, cells[0], *cells[2:4]])
    corpus = training_corpus.load(corpora.ROOT / "train/manifest.csv", corpora.WORK)
    for name, speakers in (
        ("Children", held_out.children(corpus)),
        ("Adult readers", held_out.readers(corpus)),
    ):
        recordings = held_out_sets.free_speech(corpus, speakers)
        trials = Run(
            list(recordings), registry.choose("pocket", True), 0.02, load=recordings.__getitem__
        ).trials
        rate = Tradeoff(
            *(np.array([t.score for t in trials if t.kind == kind]) for kind in (TARGET, IMPOSTOR))
        ).equal_error()
        table.append([f"{name}, voice check alone, 3 s", percent(rate), "", ""])
    write_table("accuracy.md", "people", table)


def write_terms() -> None:
    """Each row is calibrated afresh on the odd speakers, and measured on everyone."""
    fitting = groups.gather(
        corpora.ROOT, training_corpus.load(corpora.ROOT / "train/manifest.csv", corpora.WORK)
    )
    measuring = [
        group for name in corpora.SETS for group in groups.split(name, True, natural(name).trials)
    ]
    table = [
        [
            "Removed; clean / moved, %",
            "Impostor EER",
            "Wrong-phrase EER",
            "Owners refused",
            "Part phrases in",
        ]
    ]
    parts = next(group for group in fitting if "part phrases" in group.name).wrong_phrases
    for name, terms in _REMOVED.items():
        fitted = fusion.fit(fitting, terms)
        threshold = fitted.usual_threshold(fitting)
        rates: dict[str, list[list[float]]] = {condition: [] for condition in CONDITIONS}
        for group in measuring:
            owners = fitted.scores(group.targets)
            wrong = np.concatenate(
                [fitted.scores(t) for t in (group.wrong_phrases, group.near_misses) if t]
            )
            errors = [
                Tradeoff(owners, others).equal_error()
                for others in (fitted.scores(group.impostors), wrong)
            ]
            rates[group.name.split(", ")[1]].append([*errors, float(np.mean(owners < threshold))])
        cells = [" / ".join(map(percent, pair)) for pair in np.mean(list(rates.values()), axis=1).T]
        table.append([name, *cells, percent(float(np.mean(fitted.scores(parts) >= threshold)))])
    write_table("accuracy.md", "terms", table)
