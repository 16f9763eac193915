"""What can go wrong. Each message is one line that names the cause and what to do."""


class Error(Exception):
    """Base of every error that pocketsv raises."""


class UsageError(Error, ValueError):
    """An argument or option that cannot be used."""


class AudioError(Error):
    """A file, pipe or array that is not usable audio."""


class MicrophoneError(Error):
    """A microphone that is missing, busy, muted or lost."""


class TakeError(Error):
    """One enrolment take was refused. `index` counts from 0; `problem` says why.

    In a vocabulary, it counts among the takes of `word`.
    """

    def __init__(self, index: int, problem: str, source: str = "", word: str = "") -> None:
        super().__init__(index, problem, source, word)
        self.index, self.problem, self.source, self.word = index, problem, source, word

    def __str__(self) -> str:
        which = f" of {self.word!r}" * bool(self.word) + f" ({self.source})" * bool(self.source)
        return f"take {self.index + 1}{which} {self.problem}"


class FormatError(Error):
    """A voiceprint, export, manifest or profile that is damaged or from a newer pocketsv."""


class StoreError(Error):
    """The store cannot be read or written."""


class UnknownNameError(Error):
    """Nobody is enrolled under that name, or they have no phrase with that label."""


class NameTakenError(Error):
    """Somebody is already enrolled under that name."""


class ConfusablePhraseError(Error):
    """A new phrase cannot be told apart from another of that person's."""


class BudgetError(Error):
    """The board's profile has no room for this."""


class DeployError(Error):
    """A bundle could not be built or installed."""


class ModelError(Error):
    """The recipe `large` lacks its extra or its voice model, or the file is another model."""
