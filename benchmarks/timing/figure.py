"""A measured figure, and the timing of jobs beside each other."""

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

ROUNDS = 3


class Figure(NamedTuple):
    work: str
    measured: str
    target: str = ""
    is_met: bool = True

    def __str__(self) -> str:
        verdict = self.target and f"{'met' if self.is_met else 'MISSED'}: {self.target}"
        return f"{self.work:46} {self.measured:56} {verdict}".rstrip()


def best_times(
    *jobs: Callable[[], object], clock: Callable[[], float] = time.perf_counter
) -> list[float]:
    """Seconds for each job, which take turns so that they share any noise."""
    times = np.empty((ROUNDS, len(jobs)))
    for round_number, job in np.ndindex(*times.shape):
        start = clock()
        jobs[job]()
        times[round_number, job] = clock() - start
    return times.min(axis=0).tolist()
