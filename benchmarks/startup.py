"""How long `situate --help` takes, beside importing NumPy, SQLAlchemy and Pydantic."""

import argparse
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.measure import hardware

COMMANDS = {
    "situate --help": [Path(sys.executable).with_name("situate"), "--help"],
    "the three imports": [sys.executable, "-c", "import numpy, sqlalchemy, pydantic"],
    "Python alone": [sys.executable, "-c", "pass"],
}


def seconds(command):
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=20)
    # The commands take turns, so that other load on the machine falls on all alike.
    rounds = [list(map(seconds, COMMANDS.values())) for _ in range(parser.parse_args().repeats)]
    best = [min(times) for times in zip(*rounds, strict=True)]
    print(hardware())
    for name, taken in zip(COMMANDS, best, strict=True):
        print(f"{name:18} {taken * 1000:5.0f} ms")
    print(f"Ratio {best[0] / best[1]:.2f} (target: under 0.5)")


if __name__ == "__main__":
    main()
