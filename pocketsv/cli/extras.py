"""One clear line where an extra is not installed."""

from collections.abc import Iterator
from contextlib import contextmanager

from pocketsv.errors import UsageError


@contextmanager
def needing_serve() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise UsageError(
            f"that needs the extra `serve`, since {error.name} is missing: in the clone, run"
            ' pip install ".[serve]"'
        ) from error
