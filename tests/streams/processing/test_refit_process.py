"""A service's large fits run in a process of their own."""

import subprocess

import pytest

from agent.errors import SituateError
from agent.model.fit import Recipe
from agent.policy import Policy
from agent.progress import no_progress
from store.ledger.fits import fit_entry
from streams.processing.refit_process import fit_apart, fit_here
from tests.support.models import ENCODER, block, noisy

pytestmark = pytest.mark.slow

RECIPE = Recipe.of(ENCODER.spec, Policy())
BLOCKS = [block(noisy(3000, seed, ("routine", "shutdown")), seed * 3000) for seed in range(2)]


@pytest.fixture
def children(monkeypatch):
    started, start = [], subprocess.Popen

    def noting(*arguments, **options):
        started.append(start(*arguments, **options))
        return started[-1]

    monkeypatch.setattr(subprocess, "Popen", noting)
    return started


def test_it_gives_the_same_ledger_entry_and_progress_from_any_folder(tmp_path, monkeypatch):
    (tmp_path / "streams.py").write_text("raise SystemExit('a file of the user was imported')")
    monkeypatch.chdir(tmp_path)
    here, apart = [], []
    one = fit_here(BLOCKS, RECIPE, lambda *step: here.append(step))
    other = fit_apart(BLOCKS, RECIPE, lambda *step: apart.append(step))
    assert fit_entry(one, 6000) == fit_entry(other, 6000)
    assert here == apart


def test_what_its_libraries_print_does_not_disturb_it(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("print('a banner', flush=True)")
    monkeypatch.syspath_prepend(tmp_path)
    assert len(fit_apart(BLOCKS, RECIPE, no_progress).cases.entries) == 6000


def test_an_error_in_the_fit_is_named():
    with pytest.raises(SituateError, match=r"failed: AttributeError.*weighting"):
        fit_apart(BLOCKS, None, no_progress)


def test_an_abandoned_fit_leaves_no_process(children):
    def abandon(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fit_apart(BLOCKS, RECIPE, abandon)
    assert children[0].returncode is not None


def test_a_fit_that_is_killed_says_so(children):
    with pytest.raises(SituateError, match="it was killed"):
        fit_apart(BLOCKS, RECIPE, lambda *_: children[0].kill())


def test_a_fit_that_dies_before_it_has_read_the_cases_says_so(monkeypatch):
    monkeypatch.setattr("sys.executable", "false")
    with pytest.raises(SituateError, match="ended with status 1"):
        fit_apart(BLOCKS, RECIPE, no_progress)
