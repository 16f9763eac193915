"""The answer to `describe`: the services, and the names of the wake-word models."""

from dataclasses import replace

from wyoming.info import Attribution, Info, WakeModel, WakeProgram

from pocketsv import __version__
from pocketsv.server.context import Context

HOUSEHOLD, ANYONE = "household", "anyone"
_PERSON = "person:"
_NAME = "pocketsv"  # part of the id by which Home Assistant knows the service
_ATTRIBUTION = Attribution(_NAME, "")
# Home Assistant waits 5 s in all.
_STORE_PATIENCE_SECONDS, _UPSTREAM_PATIENCE_SECONDS = 0.5, 1


def model_of(name: str) -> str:
    """A person's model has their name, unless that could be another model's."""
    return _PERSON + name if name in (HOUSEHOLD, ANYONE) or name.startswith(_PERSON) else name


def describe(context: Context) -> Info:
    people = context.enrolled.get(_STORE_PATIENCE_SECONDS).with_password
    described = {
        ANYONE: "anyone: the wake phrase, in any voice",
        HOUSEHOLD: "household: each person's own password",
        **{model_of(name): f"{name}: that person's password" for name in people},
    }
    models = [
        WakeModel(name, _ATTRIBUTION, True, description, __version__, languages=[], phrase=None)
        for name, description in described.items()
    ]
    wake = WakeProgram(_NAME, _ATTRIBUTION, True, "Enrolled phrases", __version__, models)
    info = Info(wake=[wake])
    if context.upstream and (program := context.upstream.program.get(_UPSTREAM_PATIENCE_SECONDS)):
        info.asr.append(replace(program, name=_NAME, supports_transcript_streaming=False))
    return info
