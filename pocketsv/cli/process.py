"""The command's process: signals, threads, and an exit that is never 0 by accident."""

import gc
import os
import signal
import sys

from pocketsv.cli.status import COULD_NOT_RUN

# On a pipe or in a file, Windows would use a code page that cannot spell every name.
_ENCODING = "utf-8" if sys.platform == "win32" else None


class _Stopped(BaseException):
    """Unwinds the stack, so that transactions roll back and partial files go."""


def run() -> None:
    stopped_by: list[int] = []

    def stop(number: int, _: object) -> None:
        stopped_by.append(number)
        if len(stopped_by) > 1:
            os._exit(128 + number)
        sys.unraisablehook = lambda _: os._exit(128 + number)  # it was raised inside a C callback
        raise _Stopped

    status = COULD_NOT_RUN
    try:
        signal.signal(signal.SIGINT, stop)
        signal.signal(signal.SIGTERM, stop)
        # At these sizes BLAS threads cost more than they give, at start-up above all.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        gc.set_threshold(100_000)  # imports make many objects and no garbage
        _fill_closed_outputs()
        sys.stdout.reconfigure(encoding=_ENCODING, errors="backslashreplace")  # type: ignore[union-attr]
        if not os.environ.get("POCKETSV_DEBUG"):
            _hide_native_chatter()
        from pocketsv.cli.main import main

        outcome = main(sys.argv[1:])
        sys.stdout.flush()
        status = outcome
    except BrokenPipeError:
        pass
    except BaseException as error:
        if not stopped_by:
            if os.environ.get("POCKETSV_DEBUG"):
                sys.excepthook(type(error), error, error.__traceback__)
            print(f"pocketsv: failed with {error!r}: POCKETSV_DEBUG=1 shows where", file=sys.stderr)
    finally:
        # Everything is on disk by now. Tearing down is slow, and can hang on a lost microphone.
        os._exit(128 + stopped_by[0] if stopped_by else status)


def _fill_closed_outputs() -> None:
    """Otherwise the next file that is opened, such as the store, would get their descriptors."""
    for descriptor, name, mode in ((1, "stdout", os.O_RDONLY), (2, "stderr", os.O_WRONLY)):
        if getattr(sys, name) is None:
            # Results must still fail to be written, and not vanish as if they had been read.
            os.dup2(os.open(os.devnull, mode), descriptor)
            setattr(sys, name, os.fdopen(descriptor, "w"))


def _hide_native_chatter() -> None:
    """PortAudio, ALSA and mpg123 print their own lines about what is handled or reported here."""
    sys.stderr = os.fdopen(
        os.dup(2), "w", buffering=1, encoding=_ENCODING, errors="backslashreplace"
    )
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
