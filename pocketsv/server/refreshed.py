"""A value that comes from the disk or the network, and that no client should wait long for."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Generic, TypeVar

Value = TypeVar("Value")


class Refreshed(Generic[Value]):
    def __init__(self, first: Value, refresh: Callable[[Value], Value]) -> None:
        """`refresh` is given the last value, on a thread of its own."""
        self.last, self._refresh = first, refresh
        self._worker = ThreadPoolExecutor(1)
        self._lock = threading.Lock()
        self._running: Future[None] | None = None

    def get(self, patience: float = 0) -> Value:
        """Starts a refresh. If that takes over `patience` seconds, the last value serves."""
        with self._lock:
            if self._running is None or self._running.done():
                self._running = self._worker.submit(self._update)
            running = self._running
        if patience:
            wait([running], patience)
        return self.last

    def _update(self) -> None:
        self.last = self._refresh(self.last)
