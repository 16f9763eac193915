from argparse import ArgumentParser, Namespace
from dataclasses import asdict

from pocketsv import private_files
from pocketsv.cli import inputs, options, output
from pocketsv.engine import scoring
from pocketsv.errors import UsageError
from pocketsv.service.store import Store

_MOST_PANELS = 20
_RATIOS = ("voice_ratio", "phrase_ratio")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("files", nargs="+", metavar="FILE")
    parser.add_argument(
        "--plot", metavar="PNG", help="draw each spectrogram with its state alignment"
    )
    options.add_label(parser, "which of their phrases")
    for add in (options.add_json, options.add_channel, options.add_raw_input):
        add(parser)


def run(args: Namespace) -> int:
    if args.plot and len(args.files) > _MOST_PANELS:
        raise UsageError(f"a plot shows at most {_MOST_PANELS} files: name fewer")
    store = Store(args.store, profile=args.profile)
    panels = []
    for path in args.files:
        sound = scoring.load(
            inputs.file(args, path), None, lambda: [store.voiceprint(args.name, phrase=args.phrase)]
        )
        scored = store.score(args.name, sound, phrase=args.phrase)
        if args.json:
            output.emit({"file": path, **asdict(scored)})
        elif scored.terms:
            _print(path, scored)
        else:
            print(f"{path}: no speech")
        if args.plot:
            panels.append((f"{path}: score {scored.score:.2f}", sound, scored.state_edges))
    if args.plot:
        from pocketsv.evaluation import plots

        private_files.write(args.plot, plots.alignments(panels))
    return 0


def _print(path: str, scored: scoring.Scored) -> None:
    """What decides comes first. The voice is not weighed after the wrong words."""
    first, rest = {"score": scored.score, "threshold": scored.threshold}, dict(scored.terms)
    first |= {name.replace("_", " "): rest.pop(name) for name in _RATIOS if name in rest}
    for lead, values in ((f"{path}:", first), (" ", rest)):
        print(lead, ", ".join(f"{name} {value:.2f}" for name, value in values.items()))
