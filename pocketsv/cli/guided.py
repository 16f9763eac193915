"""A guided enrolment at the microphone."""

from argparse import Namespace
from collections.abc import Callable

from pocketsv import limits
from pocketsv.audio.sound import Sound
from pocketsv.audio.source import OverflowedError, Source
from pocketsv.cli import live, output, sentences
from pocketsv.engine.enrolment import Enrolment
from pocketsv.errors import MicrophoneError, TakeError
from pocketsv.service.store import Store

_ADDED_TAKES = 3
_FREE_SPEECH_TAKES, _FREE_SPEECH_SECONDS = 3, 10
_MOST_FAILURES_IN_A_ROW, _MOST_FAILURES = 3, 10


def takes(args: Namespace, store: Store, enrolment: Enrolment) -> list[Sound]:
    enrolment.recipe.identity()  # loads the model now, while no audio can be lost
    with live.microphone(args, store) as microphone:
        output.note(f"Recording from {microphone.device.name}.")
        return takes_from(microphone, enrolment, args.timeout)


def takes_from(source: Source, enrolment: Enrolment, timeout: float) -> list[Sound]:
    if enrolment.recipe.free_speech:
        return gather(enrolment, lambda prompt: live.take_for(source, _FREE_SPEECH_SECONDS, prompt))
    return gather(enrolment, lambda prompt: live.take(source, enrolment.recipe, timeout, prompt))


def gather(
    enrolment: Enrolment, record: Callable[[str], Sound], asked: tuple[int, str] | None = None
) -> list[Sound]:
    """Asks until every take is good, so that `enrolment`'s checks will pass on them.

    `asked` is how many takes, and what to say, if that is not their phrase.
    """
    wanted = _ADDED_TAKES if enrolment.earlier else limits.GUIDED_TAKES
    if enrolment.recipe.free_speech:
        wanted = _FREE_SPEECH_TAKES
    wanted, task = asked or (wanted, "")
    kept: list[Sound] = []
    failures = in_a_row = 0
    while len(kept) < wanted:
        try:
            prompt = f"{task}." if task else _task(enrolment, len(kept))
            sound = record(f"Take {len(kept) + 1} of {wanted}: {prompt}")
            enrolment.add(sound)
            kept.append(sound)
            in_a_row = 0
            if len(kept) == wanted and (odd := enrolment.odd_take()):
                enrolment.discard(odd.index)
                del kept[odd.index]
                raise odd
        except (TakeError, OverflowedError) as error:
            failures, in_a_row = failures + 1, in_a_row + 1
            if in_a_row == _MOST_FAILURES_IN_A_ROW or failures == _MOST_FAILURES:
                raise MicrophoneError(
                    f"nothing was enrolled, since {error} (or run `pocketsv doctor`)"
                ) from error
            output.note(f"Once more, since {error}.")
    return kept


def _task(enrolment: Enrolment, done: int) -> str:
    if not enrolment.recipe.free_speech:
        return "say your phrase."
    earlier = len(enrolment.earlier.recordings) if enrolment.earlier else 0
    passage = sentences.PASSAGES[(earlier + done) % len(sentences.PASSAGES)]
    return f'for {_FREE_SPEECH_SECONDS} s, talk in your own language, or read: "{passage}"'
