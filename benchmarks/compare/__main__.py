"""Run Situate beside its peers, write the results, and redraw the plots of docs/figures.md."""

import argparse
import os
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks.compare.page import RESULTS, SECTIONS, Run, measure_section, record, show
from benchmarks.measure import hardware


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.compare", description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(SECTIONS)}; by default all")
    parser.add_argument("--scale", type=float, default=1, help="multiplies every size")
    parser.add_argument("--out", type=Path, help="by default build/benchmarks/, at full scale only")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"there is no section {', '.join(sorted(unknown))}")
    run = Run(options.scale, options.out or (RESULTS if options.scale == 1 else None))
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    for name in options.sections or SECTIONS:
        load, start = os.getloadavg()[0], time.perf_counter()
        # A process for each, so that no section inherits another's heap or imports.
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            section = pool.submit(measure_section, name, run).result()
        section.conditions = (
            f"`python -m benchmarks.compare {name}` took {time.perf_counter() - start:.0f} s on "
            f"{hardware()}, with a load average of {load:.1f} at the start."
        )
        print(show(section), flush=True)
        if run.folder:
            record(run.folder, name, section)


if __name__ == "__main__":
    main()
