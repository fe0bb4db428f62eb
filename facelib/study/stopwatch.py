"""Timing inside a trial."""

import time
from typing import Self


class Stopwatch:
    """``with Stopwatch() as watch:`` leaves the block's CPU time in ``watch.seconds``.

    A trial runs on one thread, so this is its time on an idle machine, whatever else is running.
    """

    seconds: float

    def __enter__(self) -> Self:
        self._start = time.thread_time()
        return self

    def __exit__(self, *error: object) -> None:
        self.seconds = time.thread_time() - self._start
