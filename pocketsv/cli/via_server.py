"""A guided enrolment through a satellite of the running `serve`."""

import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import closing

from pocketsv.audio.sound import Sound
from pocketsv.cli import extras, guided, output
from pocketsv.engine.enrolment import Enrolment
from pocketsv.errors import UsageError
from pocketsv.service.store import Store

with extras.needing_serve():
    from pocketsv.server.satellite_microphone import Choice, SatelliteMicrophone


def takes(args: Namespace, store: Store, enrolment: Enrolment) -> list[Sound]:
    enrolment.recipe.identity()  # loads the model before the two minutes begin
    with closing(SatelliteMicrophone(store.path)) as satellite:
        number, choice = _confirmed(satellite)
        satellite.choose(number)
        output.note(f"Recording from {choice.host}. Until this ends, no satellite is acted on.")
        if not choice.is_command:
            satellite.wait_for_audio()
            return guided.takes_from(satellite, enrolment, args.timeout)

        def record(prompt: str) -> Sound:
            output.note(f"{prompt} Wake the satellite first.")
            return satellite.next_command()

        return guided.gather(enrolment, record)


def _confirmed(satellite: SatelliteMicrophone) -> tuple[int, Choice]:
    while True:
        choices = satellite.choices()
        answer = _ask(_question(choices))
        if len(choices) == 1 and answer in ("y", "yes"):
            return 0, choices[0]
        if answer in (numbers := [str(number) for number in range(1, len(choices) + 1)]):
            return numbers.index(answer), choices[int(answer) - 1]
        if answer:
            raise UsageError("no satellite was confirmed, so nothing was enrolled")


def _question(choices: Sequence[Choice]) -> str:
    for number, choice in enumerate(choices, 1):
        streaming = f"listening for a wake word, loudest {choice.peak_db} dB in the last 3 s"
        output.note(f"  {number}. {choice.host}: {'commands' if choice.is_command else streaming}")
    if not choices:
        output.note("No satellite sends audio. If yours wakes by itself, give it one command.")
        return "Enter looks again, and n stops: "
    if len(choices) == 1:
        return f"Record from {choices[0].host}? y or n (Enter looks again): "
    return "Record from which number? (Talk to yours and press Enter to look again; n stops): "


def _ask(question: str) -> str:
    print(question, end="", file=sys.stderr, flush=True)
    line = sys.stdin.readline() if sys.stdin else ""
    if not (line and sys.stdin.isatty()):
        print(file=sys.stderr)
    return line.strip().lower() if line else "n"
