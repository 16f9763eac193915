"""Offline voice passwords: is this that person saying that phrase? See docs/library.md."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pocketsv.audio.sound import Sound
    from pocketsv.decision import Candidate, Decision, Reason
    from pocketsv.engine.diarisation import Stretch
    from pocketsv.engine.enrolment import Enrolment, enroll
    from pocketsv.engine.household import Member
    from pocketsv.engine.recorder import record
    from pocketsv.engine.scoring import Scored, verify
    from pocketsv.engine.vocabulary import Vocabulary, WordEnrolment
    from pocketsv.engine.voiceprint import Voiceprint
    from pocketsv.errors import (
        AudioError,
        BudgetError,
        ConfusablePhraseError,
        Error,
        FormatError,
        MicrophoneError,
        ModelError,
        NameTakenError,
        StoreError,
        TakeError,
        UnknownNameError,
        UsageError,
    )
    from pocketsv.evaluation.report import Report, evaluate
    from pocketsv.profiles import Profile
    from pocketsv.recipes.base import Recipe, Recording
    from pocketsv.recipes.siohan import Siohan
    from pocketsv.recipes.zamalloa import Zamalloa
    from pocketsv.service.advice import Advice
    from pocketsv.service.attempts import Challenge
    from pocketsv.service.listener import Event, Listener
    from pocketsv.service.microphone_stream import MicrophoneStream
    from pocketsv.service.people import Entry
    from pocketsv.service.selection import Selection
    from pocketsv.service.store import Store
    from pocketsv.storage.history import Attempt

__version__ = "0.5.0"
__all__ = [
    "Advice", "Attempt", "AudioError", "BudgetError", "Candidate", "Challenge",
    "ConfusablePhraseError", "Decision", "Enrolment", "Entry", "Error", "Event", "FormatError",
    "Listener", "Member", "MicrophoneError", "MicrophoneStream", "ModelError", "NameTakenError",
    "Profile", "Reason", "Recipe", "Recording", "Report", "Scored", "Selection", "Siohan", "Sound",
    "Store", "StoreError", "Stretch", "TakeError", "UnknownNameError", "UsageError", "Vocabulary",
    "Voiceprint", "WordEnrolment", "Zamalloa", "enroll", "evaluate", "record", "verify",
]  # fmt: skip

# Names load on first use, so that importing the package costs nothing. Errors are the default.
_HOMES = {
    "Advice": "service.advice",
    "Attempt": "storage.history",
    "Candidate": "decision",
    "Challenge": "service.attempts",
    "Decision": "decision",
    "Enrolment": "engine.enrolment",
    "Entry": "service.people",
    "Event": "service.listener",
    "Listener": "service.listener",
    "Member": "engine.household",
    "MicrophoneStream": "service.microphone_stream",
    "Profile": "profiles",
    "Reason": "decision",
    "Recipe": "recipes.base",
    "Recording": "recipes.base",
    "Report": "evaluation.report",
    "Scored": "engine.scoring",
    "Selection": "service.selection",
    "Siohan": "recipes.siohan",
    "Sound": "audio.sound",
    "Store": "service.store",
    "Stretch": "engine.diarisation",
    "Vocabulary": "engine.vocabulary",
    "WordEnrolment": "engine.vocabulary",
    "Voiceprint": "engine.voiceprint",
    "Zamalloa": "recipes.zamalloa",
    "enroll": "engine.enrolment",
    "evaluate": "evaluation.report",
    "record": "engine.recorder",
    "verify": "engine.scoring",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'pocketsv' has no attribute {name!r}")
        home = __import__(f"pocketsv.{_HOMES.get(name, 'errors')}", fromlist=[name])
        globals()[name] = value = getattr(home, name)
        return value

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
