"""The published CAM++ file, and where it is kept."""

import os
from contextlib import suppress
from importlib import import_module
from types import ModuleType

from pocketsv import shipped, user_data
from pocketsv.errors import ModelError

NAME = "3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx"
URL = (
    "https://huggingface.co/csukuangfj/speaker-embedding-models/resolve/"
    f"0743f301363dec56491a490f6d6cbc9d67f9a3bf/{NAME}"
)
SHA256 = "aa3cfc16963a10586a9393f5035d6d6b57e98d358b347f80c2a30bf4f00ceba2"
_BYTES = 28_281_164
VARIABLE = "POCKETSV_VOICE_MODEL"
_FOLDER = "pocketsv-models"  # beside the default store, and in no cache, which may be wiped


def find() -> str:
    """The named file, or else a bundle's, or else the fetched one."""
    if named := os.environ.get(VARIABLE):
        if not os.path.isfile(named):
            raise ModelError(
                f"{VARIABLE} names {named}, which is no file: correct it, or unset it and run"
                " `pocketsv fetch-model`"
            )
        return os.path.abspath(named)
    for path in (shipped.path(NAME), os.path.join(_folder(), NAME)):
        if os.path.isfile(path):
            return path
    raise ModelError(
        "the recipe large needs its voice model: run `pocketsv fetch-model`, or name the file in"
        f" {VARIABLE}; for a board, use `deploy --large`"
    )


def fetch() -> str:
    """Gives the file's path. One that is there already is checked, and fetched only if wrong."""
    pooch, folder = from_extra("pooch"), _folder()
    pooch.get_logger().setLevel("WARNING")
    tqdm = from_extra("tqdm").tqdm
    try:
        # pooch's own bar stays open after a failure, and would be drawn over the message.
        with tqdm(total=_BYTES, unit="B", unit_scale=True, leave=False) as bar:
            return str(pooch.retrieve(URL, f"sha256:{SHA256}", NAME, folder, progressbar=bar))
    except ValueError as error:
        raise ModelError(
            f"what {URL} gave has the wrong SHA-256, so it was not kept: check the network's proxy"
            " or login page, and try again"
        ) from error
    except OSError as error:
        raise ModelError(
            f"the voice model could not be fetched into {folder} ({error}): try again, or fetch"
            f" {URL} elsewhere and name the file in {VARIABLE}"
        ) from error
    finally:
        with suppress(OSError):
            os.rmdir(folder)  # only if it is empty


def from_extra(module: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        raise ModelError(
            f'that needs the extra `large` ({error}): in the clone, run pip install ".[large]";'
            " for a board, use `deploy --large`"
        ) from error


def _folder() -> str:
    return os.path.abspath(os.path.expanduser(user_data.folder(_FOLDER)))
