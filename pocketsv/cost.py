"""Counts the multiply-adds of the arrays that really run, for the boards' budgets."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_charges: ContextVar[list[int] | None] = ContextVar("charges", default=None)


def charge(multiply_adds: int) -> None:
    if (charges := _charges.get()) is not None:
        charges.append(multiply_adds)


def charge_fft(size: int, count: int) -> None:
    charge(count * size * size.bit_length())


@contextmanager
def counting() -> Iterator[list[int]]:
    """Gives a list whose sum is the work done in this thread, inside the block."""
    charges: list[int] = []
    token = _charges.set(charges)
    try:
        yield charges
    finally:
        _charges.reset(token)
