"""Situate judges incidents by operating mode. Only the names in `__all__` are public."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from agent.decisions import Decision
    from agent.errors import SituateError
    from agent.explaining.explanation import Explanation
    from agent.search.query import Results
    from situate.api import Situate
    from streams.processing.learning import Imported

__all__ = ["Decision", "Explanation", "Imported", "Results", "Situate", "SituateError"]

if not TYPE_CHECKING:  # A type checker that saw this would accept any misspelt name.

    def __getattr__(name: str) -> object:
        # Import lazily, so that the command line starts without NumPy and SQLAlchemy.
        if name not in __all__:
            raise AttributeError(f"module 'situate' has no attribute {name!r}")
        return getattr(import_module("situate.api"), name)

    def __dir__() -> list[str]:
        return __all__
