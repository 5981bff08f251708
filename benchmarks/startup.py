"""How long `situate --help` takes, beside importing NumPy, SQLAlchemy and Pydantic."""

import argparse
import subprocess
import sys
from functools import partial
from pathlib import Path

from benchmarks.measure import hardware, race

COMMANDS = {
    "situate --help": [Path(sys.executable).with_name("situate"), "--help"],
    "the three imports": [sys.executable, "-c", "import numpy, sqlalchemy, pydantic"],
    "Python alone": [sys.executable, "-c", "pass"],
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=20)
    run = partial(subprocess.run, check=True, stdout=subprocess.DEVNULL)
    runners = {name: partial(run, command) for name, command in COMMANDS.items()}
    best = race(runners, parser.parse_args().repeats)
    print(hardware())
    for name, seconds in best.items():
        print(f"{name:18} {seconds * 1000:5.0f} ms")
    print(f"Ratio {best['situate --help'] / best['the three imports']:.2f} (target: under 0.5)")


if __name__ == "__main__":
    main()
