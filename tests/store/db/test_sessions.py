"""A store on PostgreSQL relies on no setting of the server's or of its session."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import pytest
from sqlalchemy import inspect

from agent.errors import SituateError
from store.audit.verify import verify
from store.db.database import Store
from store.db.head import Head
from store.journal.turns import Counts, take_turn
from tests.store.db.test_bad_days import incident, live, records
from tests.support.databases import pgbouncer, run_sql

WAYS = {
    "directly": nullcontext,
    "pooled": pgbouncer,
    "dropping options": lambda url: pgbouncer(url, "ignore_startup_parameters = options\n"),
}


def write_side_by_side(*stores):
    def work(store, asset):
        site = live(store)
        for n in range(8):
            events = [incident(f"{asset}-{n}-{k}", 99, asset=asset) for k in range(5)]
            site.processor.process(records(events), share=n % 4 > 0)

    with ThreadPoolExecutor(len(stores)) as pool:
        list(pool.map(work, stores, ("east", "west", "north")))


@pytest.mark.parametrize("way", WAYS)
def test_each_store_stays_in_the_schema_that_its_url_chose(postgres_url, way):
    run_sql(postgres_url, "CREATE SCHEMA situate", 'CREATE SCHEMA "Site B"')
    with (
        WAYS[way](postgres_url) as url,
        Store.open(f"{url}?options=-csearch_path%3Dsituate") as one,
        Store.open(f"{url}?options=--search_path%3Dsituate") as same,
        Store.open(f'{url}?options=-c%20search_path%3D"Site\\%20B"') as other,
    ):
        write_side_by_side(one, same, other)
        found = [verify(store, decisions=True) for store in (one, other)]
        assert [(each.problems, each.incidents) for each in found] == [([], 80), ([], 40)]
        with one.read() as connection:
            tables = inspect(connection).get_table_names
            assert ("ledger" in tables("Site B"), tables("public")) == (True, [])


def test_other_options_still_reach_the_server(postgres_url):
    options = "-cwork_mem%3D7MB%20-csearch_path%3Dpublic"
    with Store.open(f"{postgres_url}?options={options}") as store, store.read() as connection:
        assert connection.exec_driver_sql("SHOW work_mem").scalar() == "7MB"


def test_a_schema_that_does_not_exist_is_named_as_the_cause(postgres_url):
    with pytest.raises(SituateError, match=r"schema .* does not exist"):
        Store.open(f"{postgres_url}?options=-csearch_path%3Dmissing")


@pytest.mark.parametrize("default", ["repeatable read", "serializable"])
def test_writers_read_committed_whatever_the_servers_default(postgres_url, default):
    name = postgres_url.rpartition("/")[2]
    run_sql(postgres_url, f"ALTER DATABASE {name} SET default_transaction_isolation = '{default}'")
    with pgbouncer(postgres_url) as url, Store.open(url) as one, Store.open(url) as two:
        write_side_by_side(one, two)
        found = verify(one, decisions=True)
        assert (found.problems, found.incidents) == ([], 80)
        # A turn is taken on a second connection, so the table records what that one had.
        level = "current_setting('transaction_isolation')"
        run_sql(postgres_url, f"ALTER TABLE turns ADD level text DEFAULT {level}")
        with one.write_beside_others() as connection:
            head = Head.load(connection)
            take_turn(connection, head, Counts(0, 0, 0, 0), ["south"], head.clock)
            levels = f"SELECT {level}, level FROM turns WHERE assets LIKE '%%south%%'"
            assert connection.exec_driver_sql(levels).one() == ("read committed",) * 2
