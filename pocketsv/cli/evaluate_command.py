import math
import sys
from argparse import ArgumentParser, Namespace

from pocketsv import private_files
from pocketsv.cli import options, output
from pocketsv.evaluation import plots
from pocketsv.evaluation.figures import Figure
from pocketsv.evaluation.report import Report, evaluate
from pocketsv.recipes import registry

_LABELS = {
    "impostor_eer": "Impostor EER",
    "same_sex_impostor_eer": "Impostor EER, same sex",
    "wrong_phrase_eer": "Wrong-phrase EER",
    "individual_eer": "Average individual EER",
    "same_sex_individual_eer": "Average individual EER, same sex",
    "open_set_eer": "Open-set EER",
    "closed_set_error": "Wrong person ranked first",
    "least_detection_cost": "Least detection cost x 100",
    "owners_refused": "At the threshold: owners refused",
    "owners_missed": "At the threshold: owners missed",
    "impostors_accepted": "At the threshold: impostors in",
    "same_sex_impostors_accepted": "At the threshold: same-sex impostors in",
    "wrong_phrases_accepted": "At the threshold: wrong phrases in",
    "strangers_accepted": "At the threshold: strangers named",
}
_FAILURES_SHOWN = 10


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "manifest", metavar="MANIFEST", help="a CSV of path,speaker,phrase,role[,condition,sex]"
    )
    parser.add_argument("--scores", metavar="CSV", help="write every trial")
    parser.add_argument("--plot", metavar="PNG", help="draw DET curves")
    for add in (options.add_json, options.add_false_accept, options.add_recipe):
        add(parser)


def run(args: Namespace) -> int:
    if args.plot:
        plots.new_figure()  # a missing library should show before the long part
    for path in filter(None, (args.scores, args.plot)):
        private_files.check_writable(path)
    chosen = options.recipe_options(args)
    recipe = registry.choose(args.recipe, **chosen) if chosen else args.recipe
    report = evaluate(
        args.manifest, recipe, false_accept=args.false_accept, progress=_show_progress
    )
    for failure in (report.run.failed_enrolments + report.run.failed_takes)[:_FAILURES_SHOWN]:
        output.note(f"counted as an error: {failure}")
    if args.json:
        output.emit(report.as_dict())
    else:
        _print(report)
    if args.scores:
        private_files.write(args.scores, report.scores_csv().encode(errors="replace"))
    if args.plot:
        curves = {
            f"{name}: {kind.replace('_', ' ')}": tradeoff
            for name, condition in report.conditions.items()
            for kind, tradeoff in condition.tradeoffs.items()
        }
        private_files.write(args.plot, plots.det(curves, report.run.recipe.name))
    return 0


def _show_progress(stage: str, done: int, total: int) -> None:
    if sys.stderr.isatty():
        output.redraw(f"{stage} {done}/{total}" if done < total else "")
    elif 4 * done // total > 4 * (done - 1) // total:
        output.note(f"{stage} {done}/{total}")


def _print(report: Report) -> None:
    run, conditions = report.run, report.conditions.values()
    print(
        f"recipe {run.recipe.name}, {len(run.voiceprints)} voiceprints,"
        f" {len(run.failed_enrolments)} failed"
        f" enrolments, {len(run.failed_takes)} failed takes; threshold for"
        f" {100 * run.false_accept:g}%"
    )
    rows: list[list[object]] = [["Per cent (95% interval)", *report.conditions]]
    for key, label in _LABELS.items():
        figures = [condition.figures.get(key) for condition in conditions]
        if any(figures):
            rows.append([label, *(_in_percent(figure) if figure else "-" for figure in figures)])
    for kind in next(iter(conditions)).counts:
        if any(counts := [condition.counts[kind] for condition in conditions]):
            rows.append([f"Trials: {kind.replace('_', ' ')}", *counts])
    output.table(rows)


def _in_percent(figure: Figure) -> str:
    """The interval is rounded outwards, so that it never claims a rate of 0."""
    low, high = math.floor(1000 * figure.low) / 10, math.ceil(1000 * figure.high) / 10
    return f"{100 * figure.value:.2f} ({low:.1f} to {high:.1f})"
