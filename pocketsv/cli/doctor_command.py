from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, astuple

import numpy as np

from pocketsv import profiles
from pocketsv.audio import microphone
from pocketsv.audio.source import BLOCK_MS
from pocketsv.cli import live, options, output
from pocketsv.device import health
from pocketsv.device.health import FAULT, OK, Finding
from pocketsv.errors import Error, UsageError
from pocketsv.service.store import Store
from pocketsv.storage import microphone_lease

_SECONDS = 4
_SETTLING_BLOCKS = 2  # may hold a pop, or zeros


def add_arguments(parser: ArgumentParser) -> None:
    options.add_device(parser)
    parser.add_argument(
        "--save", action="store_true", help="keep --device and --channel; alone, forget them"
    )
    parser.add_argument("--no-microphone", action="store_true", help="check everything else")
    options.add_json(parser)


def run(args: Namespace) -> int:
    if args.save and args.no_microphone and (args.device or args.channel):
        raise UsageError("--save must find the microphone: leave out --no-microphone")
    store = Store(args.store, profile=args.profile)
    if args.save and not (args.device or args.channel):
        store.save_device("")
    checks: dict[str, Callable[[], Iterable[Finding]]] = {
        "microphone": lambda: () if args.no_microphone else _of_microphone(args, store),
        "profile": lambda: [health.of_profile(store.profile)],
        "speed": health.of_packages,
        "store": lambda: health.of_store(store),
        "self-test": lambda: [health.self_test(store.default_recipe())],
    }
    findings: list[Finding] = []
    for topic, check in checks.items():
        try:
            findings.extend(check())
        except Error as error:
            findings.append(Finding(FAULT, topic, str(error)))
    if args.json:
        output.emit([asdict(finding) for finding in findings])
    else:
        output.table([astuple(finding) for finding in findings])
    return int(any(finding.status == FAULT for finding in findings))


def _of_microphone(args: Namespace, store: Store) -> Iterator[Finding]:
    with microphone_lease.borrowed(store.path):
        if not (devices := microphone.devices()):
            yield health.no_microphone(profiles.board_model())
            return
        for device in devices:
            yield Finding(OK, "device", f"{device.name}{' (system default)' * device.default}")
        with live.chosen_microphone(args, store) as source:
            output.note(f"Recording for {_SECONDS} s: say something.")
            blocks = [
                source.read_channels()
                for _ in range(_SETTLING_BLOCKS + 1000 * _SECONDS // BLOCK_MS)
            ]
    yield Finding(OK, "microphone", f"{source.device.name}, at {source.rate} Hz")
    heard, named = np.concatenate(blocks[_SETTLING_BLOCKS:]), source.channel
    yield from health.of_recording(heard, source.rate, named)
    yield health.of_speech(heard, source.rate, store.default_recipe())
    if args.save and (args.device or args.channel):
        lasting = microphone.lasting_name(source.device)
        store.save_device(lasting, args.channel)
        channel = f", channel {args.channel}," if args.channel else ""
        yield Finding(OK, "microphone", f"{lasting!r}{channel} is now the default")
