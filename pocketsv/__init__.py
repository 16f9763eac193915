"""Offline voice passwords: is this that person saying that phrase? See docs/library.md."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pocketsv.audio.sound import Sound
    from pocketsv.decision import Decision, Reason
    from pocketsv.engine.enrolment import enroll
    from pocketsv.engine.recorder import record
    from pocketsv.engine.scoring import verify
    from pocketsv.engine.voiceprint import Voiceprint
    from pocketsv.errors import (
        AudioError,
        BudgetError,
        Error,
        FormatError,
        MicrophoneError,
        NameTakenError,
        StoreError,
        TakeError,
        UnknownNameError,
        UsageError,
    )
    from pocketsv.evaluation.report import evaluate
    from pocketsv.recipes.siohan import Siohan
    from pocketsv.recipes.zamalloa import Zamalloa
    from pocketsv.service.listener import Event, Listener
    from pocketsv.service.store import Store

__version__ = "0.4.0"
__all__ = [
    "AudioError", "BudgetError", "Decision", "Error", "Event", "FormatError", "Listener",
    "MicrophoneError", "NameTakenError", "Reason", "Siohan", "Sound", "Store", "StoreError",
    "TakeError", "UnknownNameError", "UsageError", "Voiceprint", "Zamalloa", "enroll", "evaluate",
    "record", "verify",
]  # fmt: skip

# Names load on first use, so that importing the package costs nothing. Errors are the default.
_HOMES = {
    "Decision": "decision",
    "Event": "service.listener",
    "Listener": "service.listener",
    "Reason": "decision",
    "Siohan": "recipes.siohan",
    "Sound": "audio.sound",
    "Store": "service.store",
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
