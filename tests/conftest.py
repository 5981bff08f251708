import os

import pytest
from hypothesis import HealthCheck, settings

pytest_plugins = [
    f"tests.support.{name}" for name in ("services", "fixtures", "embeddings", "releases", "mqtt")
]

_NEEDS = {
    "service": {
        "postgres",
        "postgresql",
        "kafka",
        "secure",
        "node-opcua",
        "alertmanager",
        "broker",
        "plants",
    },
    "browser": {"browser"},
    "model": {"minilm", "distilbert"},
}

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _no_settings_from_outside(monkeypatch):
    for name in list(os.environ):
        if name.startswith("SITUATE_"):
            monkeypatch.delenv(name)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark each test by the fixtures it uses, so that `make check` can leave it out."""
    for item in items:
        parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
        used = {*item.fixturenames, *(value for value in parameters if isinstance(value, str))}
        for marker, names in _NEEDS.items():
            if used & names:
                item.add_marker(marker)


def _fail_a_skip_in_ci(report):
    if os.environ.get("CI") and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"No test may skip in CI: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_a_skip_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_a_skip_in_ci((yield))


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
