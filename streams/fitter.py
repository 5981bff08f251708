"""Fit in a process of its own.

A large fit then takes neither the interpreter lock nor lasting memory from a service, and if it
runs out of memory, judging goes on. The process is given no store and records nothing.
"""

import os
import pickle
import subprocess
import sys
from typing import IO, cast

from agent.blocks import Block
from agent.encoders import Progress
from agent.errors import SituateError
from agent.fits import Fit, Recipe

_HUNG_UP = (BrokenPipeError, EOFError, pickle.UnpicklingError)
_ONE_CORE = {"OPENBLAS_NUM_THREADS": "1"}
"""Or its idle threads would spin on the cores that judging needs."""


def fit_here(blocks: list[Block], recipe: Recipe, progress: Progress) -> Fit:
    from agent.fitting import fit  # Numba is slow to import, and judging has no use for it.

    return fit(blocks, recipe, progress)


def fit_apart(blocks: list[Block], recipe: Recipe, progress: Progress) -> Fit:
    """The same fit as `fit_here` gives. If `progress` raises, the process is ended."""
    child = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | _ONE_CORE | {"PYTHONPATH": os.pathsep.join(sys.path)},
        start_new_session=True,  # Ctrl-C is for the service to answer.
    )
    asking, answers = cast(IO[bytes], child.stdin), cast(IO[bytes], child.stdout)
    try:
        pickle.dump((blocks, recipe), asking, protocol=5)
        asking.flush()
        while not isinstance(message := pickle.load(answers), Fit):
            progress(*message)
        return message
    except _HUNG_UP:
        status = child.wait()
        how = f"was ended by signal {-status}" if status < 0 else f"failed with status {status}"
        raise SituateError(f"the process that fits the cases {how}; is memory short?") from None
    finally:
        child.kill()
        child.communicate()


def _answer(message: object) -> None:
    pickle.dump(message, sys.stdout.buffer, protocol=5)
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    try:
        blocks, recipe = pickle.load(sys.stdin.buffer)
        _answer(fit_here(blocks, recipe, lambda *step: _answer(step)))
    except _HUNG_UP:
        os._exit(1)  # The service has died, and nobody is left to tell.
