"""What stands between Situate and PostgreSQL on a real site: a pooler, and a standby."""

import contextlib
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
import sqlalchemy

from scripts.services import free_port
from tests.support.services import wait_until


def run_sql(url, *statements):
    engine = sqlalchemy.create_engine(
        url, isolation_level="AUTOCOMMIT", poolclass=sqlalchemy.NullPool
    )
    with engine.connect() as connection:
        for statement in statements:
            connection.exec_driver_sql(statement)


@contextlib.contextmanager
def pgbouncer(url, more=""):
    """Yield the URL of the same database, behind PgBouncer's transaction pooling."""
    if not (program := shutil.which("pgbouncer", path=f"{os.defpath}:/usr/sbin")):
        pytest.skip("pgbouncer is not installed (Debian package pgbouncer)")
    direct, port = sqlalchemy.make_url(url), free_port()
    with tempfile.TemporaryDirectory(prefix="situate-test-") as folder:
        Path(folder).chmod(0o755)
        (settings := Path(folder, "pgbouncer.ini")).write_text(
            f"[databases]\n* = host=127.0.0.1 port={direct.port} user={direct.username}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            f"auth_type = any\npool_mode = transaction\nserver_round_robin = 1\n{more}"
        )
        user = "nobody" if os.geteuid() == 0 else None
        with subprocess.Popen([program, "-q", settings], user=user) as process:
            try:
                wait_until(lambda: _listens(port), "PgBouncer to start")
                yield direct.set(port=port).render_as_string()
            finally:
                process.kill()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Standby:
    """A copy of a database that lags, since it gets nothing after it is made."""

    def __init__(self, postgres, url):
        self._admin, self._name = postgres.url(), sqlalchemy.make_url(url).database
        self._alone(f"CREATE DATABASE {self._name}_standby TEMPLATE {self._name}")
        run_sql(self._admin, f"ALTER DATABASE {self._name} ALLOW_CONNECTIONS true")

    def take_over(self):
        name = self._name
        self._alone(f"DROP DATABASE {name}", f"ALTER DATABASE {name}_standby RENAME TO {name}")

    def _alone(self, *statements):
        run_sql(
            self._admin,
            f"ALTER DATABASE {self._name} ALLOW_CONNECTIONS false",
            "SELECT pg_terminate_backend(pid, 30000) FROM pg_stat_activity "
            f"WHERE datname = '{self._name}'",
            *statements,
        )
