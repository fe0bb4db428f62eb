"""Timing our code beside a peer: in one run, on one thread, by CPU time."""

import time
from collections.abc import Callable

from threadpoolctl import threadpool_limits


def race(jobs: dict[str, Callable[[], object]], rounds: int = 7) -> dict[str, float]:
    """Each job's best CPU seconds. The jobs take turns, after a call that warms them up."""
    best = dict.fromkeys(jobs, float("inf"))
    for job in jobs.values():
        job()
    with threadpool_limits(1):
        for _ in range(rounds):
            for name, job in jobs.items():
                start = time.process_time()
                job()
                best[name] = min(best[name], time.process_time() - start)
    return best


def report(task: str, seconds: dict[str, float], goals: dict[str, float] | None = None) -> None:
    """Print each time, and each peer's as a multiple of ``seconds["facelib"]`` beside its goal."""
    print(f"\n{task}")
    for name, taken in seconds.items():
        ratio, goal = taken / seconds["facelib"], (goals or {}).get(name)
        against = "" if name == "facelib" else f"{ratio:8.2f}x"
        verdict = "" if goal is None else f"  (goal {goal:g}x: {'met' if ratio >= goal else 'MISSED'})"
        print(f"  {name:<28}{1000 * taken:11.3f} ms{against}{verdict}")
