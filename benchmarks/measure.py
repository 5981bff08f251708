"""Timing, and a description of the machine that it was taken on."""

import os
import platform
import time
from collections.abc import Callable, Mapping
from pathlib import Path


def hardware() -> str:
    described = Path("/proc/cpuinfo")
    lines = described.read_text().splitlines() if described.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    return (
        f"{names[0] if names else platform.machine()}, {os.cpu_count()} cores, {memory:.0f} GiB, "
        f"{platform.system()}, Python {platform.python_version()}"
    )


def seconds(function: Callable[[], object]) -> float:
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def best_time(function: Callable[[], object], repeats: int = 3) -> float:
    return min(seconds(function) for _ in range(repeats))


def race(runners: Mapping[str, Callable[[], object]], repeats: int = 3) -> dict[str, float]:
    """The best time of each. They take turns, so that other load falls on all alike."""
    rounds = [[seconds(runner) for runner in runners.values()] for _ in range(repeats)]
    return dict(zip(runners, map(min, zip(*rounds, strict=True)), strict=True))
