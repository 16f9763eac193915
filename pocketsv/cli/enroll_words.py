"""`enroll --words`: a vocabulary, from the microphone or from files named by word."""

import re
import unicodedata
from argparse import Namespace
from collections.abc import Sequence
from pathlib import PurePath

from pocketsv import limits
from pocketsv.audio.files import Audio
from pocketsv.cli import inputs, options, output
from pocketsv.engine.vocabulary import Vocabulary, WordEnrolment, WordTakes
from pocketsv.errors import UsageError
from pocketsv.service.store import Store

_OTHER_OPTIONS = ("phrase", "add", "free_speech", "wake", "via_server")
_PAUSE_MS = 500  # ends a take: one word has no longer pause in it, and there are dozens to say


def run(args: Namespace, store: Store) -> int:
    given = [name for name in _OTHER_OPTIONS if getattr(args, name)]
    for name in [*given, *options.recipe_options(args)]:
        raise UsageError(f"--words does not go with --{name.replace('_', '-')}: leave that out")
    words = [word for word in re.split("[,，、،]", args.words) if word.strip()]
    enrolment = store.prepare_words(args.name, words, args.recipe, replace=args.replace)
    if args.files:
        takes: dict[str, list[Audio]] = {word: [] for word in enrolment.words}
        for path in args.files:
            takes[word_of(path, enrolment.words)].append(inputs.file(args, path))
        made = store.enroll_words(args.name, takes, recipe=args.recipe, replace=args.replace)
    else:
        made = _guided(args, store, enrolment)
        store.save_words(args.name, made, args.replace)
    count, recipe = len(made.voiceprint.recordings), made.voiceprint.recipe.name
    print(f"enrolled: {args.name}, {len(made.words)} words ({count} takes, recipe {recipe})")
    for pair in made.alike:
        unused = " and ".join(repr(word) for word in pair if word not in made.prompted)
        output.note(
            f"{pair[0]!r} and {pair[1]!r} are too alike to tell apart, so {unused} will never be"
            " asked for."
        )
    return 0


def word_of(path: str, words: Sequence[str]) -> str:
    """The word that names its folder, or else the longest that begins its name."""
    file, spelt = PurePath(_plain(path)), {_plain(word): word for word in words}
    if file.parent.name in spelt:
        return spelt[file.parent.name]
    for word in sorted(spelt, key=len, reverse=True):
        if file.stem.startswith(word) and not file.stem[len(word) :][:1].isalpha():
            return spelt[word]
    raise UsageError(
        f"{path} is named after none of the words: name it as in {words[0]}-1.wav or"
        f" {words[0]}/1.wav"
    )


def _plain(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


def _guided(args: Namespace, store: Store, enrolment: WordEnrolment) -> Vocabulary:
    from pocketsv.cli import guided, live

    recipe = enrolment.recipe
    recipe.identity()  # loads the model now, while no audio can be lost
    with live.microphone(args, store) as microphone:
        output.note(f"Recording from {microphone.device.name}.")
        for number, word in enumerate(enrolment.words, 1):
            output.note(f"Word {number} of {len(enrolment.words)}.")
            guided.gather(
                takes := WordTakes(recipe),
                lambda prompt: live.take(microphone, recipe, args.timeout, prompt, (), _PAUSE_MS),
                (limits.WORD_TAKES[0], f'say "{word}"'),
            )
            enrolment.keep(word, takes)
    return enrolment.finish()
