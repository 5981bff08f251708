"""Imported once by the process that workers are forked from, so that each starts quickly."""

import gc
import importlib
import os
import tempfile
from pathlib import Path

from situate.cli.main import main
from situate.demo.plant import Plant
from situate.settings import Settings
from situate.wiring import open_processor
from streams.processing.learning import learn
from streams.records import read_record


def warm_up():
    for name in ("decisions", "learn", "run", "send", "verify", "worker"):
        main.get_command(None, name)
    for name in (
        "situate.service",
        "streams.sources.kafka.worker",
        "psycopg",
        "alembic.ddl.postgresql",
    ):
        importlib.import_module(name)

    with (
        tempfile.TemporaryDirectory() as folder,
        open_processor(Settings.model_construct(db=str(Path(folder, "warm.db")))) as processor,
    ):  # loads the compiled code
        learn(processor, [read_record(case, "warm", 1) for case in Plant().cases(60)])
        processor.process([read_record(event, "warm", 1) for event in Plant().events(3)])
    gc.freeze()


if "PYTEST_CURRENT_TEST" in os.environ:  # not when pytest merely collects this file
    warm_up()
