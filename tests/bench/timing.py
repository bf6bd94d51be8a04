"""Interleaved timing: the ways take turns, so that all meet the same load on the machine."""

import statistics
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count

Way = Callable[[int], object]  # takes a number that no earlier call has had
Row = list[str]
_numbers = count(1)


@dataclass(frozen=True)
class Timing:
    median: float  # seconds
    p99: float
    round_trips: float | None = None  # for each call


def summary(seconds: Sequence[float], round_trips: float | None = None) -> Timing:
    ordered = sorted(seconds)
    return Timing(statistics.median(ordered), ordered[len(ordered) * 99 // 100], round_trips)


def interleave(
    ways: Mapping[str, Way], rounds: int, round_trips: Callable[[], int] | None = None
) -> dict[str, Timing]:
    warm_up = min(rounds, 10) if rounds > 9 else 1
    times: dict[str, list[float]] = {name: [] for name in ways}
    for turn in range(warm_up + rounds):
        for name in list(ways)[:: 1 if turn % 2 else -1]:
            number, start = next(_numbers), time.perf_counter()
            ways[name](number)
            times[name].append(time.perf_counter() - start)

    def trips(way: Way) -> float | None:
        if round_trips is None:
            return None
        before = round_trips()
        for _ in range(warm_up):
            way(next(_numbers))
        return (round_trips() - before) / warm_up

    return {name: summary(times[name][warm_up:], trips(way)) for name, way in ways.items()}


def duration(seconds: float) -> str:
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if abs(seconds) >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e9:.0f} ns"


def print_table(title: str, head: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"\n### {title}\n\n| {' | '.join(head)} |\n|{'---|' * len(head)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


HEAD = ("Case", "Bare", "Usual", "CostFence", "Added", "Of bare", "Of usual's added", "Round trips")


def compared(case: str, timings: Mapping[str, Timing]) -> Row:
    """A row under HEAD. Without a bare way, the whole time counts as added."""
    bare, usual, fence = timings.get("bare"), timings.get("usual"), timings["fence"]
    base = bare.median if bare else 0
    trips = [each and each.round_trips for each in (bare, usual, fence)]
    return [
        case,
        *(f"{duration(t.median)} ({duration(t.p99)})" if t else "" for t in (bare, usual, fence)),
        duration(fence.median - base) if bare else "",
        f"{fence.median / base:.2f}" if bare else "",
        f"{(fence.median - base) / (usual.median - base):.2f}" if usual else "",
        " / ".join("-" if n is None else f"{n:g}" for n in trips) if trips[2] is not None else "",
    ]
