"""All mappers see one moment, and a lost connection costs no row."""

import getpass
import random
import socket
import subprocess
import threading
import time
import uuid
from contextlib import closing, contextmanager

import pymysql
import pytest

from support.databases import MYSQL, MariaDB, on_every_server
from support.readers import data_files, parquet_rows

ACCOUNTS = 5000


def job_for(database, target, **keys):
    return {"source": database.source, "format": "parquet", "mappers": 4, "target-dir": str(target), **keys}


def await_rows(database, sql):
    deadline = time.monotonic() + 60
    while not (rows := database.query(sql)):
        assert time.monotonic() < deadline, sql
        time.sleep(0.005)
    return rows


@contextmanager
def transfers(database):
    """Keeps moving amounts between rows, and rows between ranges of k. Yields the list of transfers made."""
    stop, made = threading.Event(), []

    def write():
        choose = random.Random(1)
        with closing(database.connect()) as connection:
            cursor = connection.cursor()
            while not stop.wait(0.001):
                cursor.execute("BEGIN IMMEDIATE" if database.kind == "sqlite" else "BEGIN")
                for change in (7, -7):
                    k, row = choose.randrange(ACCOUNTS), 1 + choose.randrange(ACCOUNTS)
                    cursor.execute(f"UPDATE accounts SET amount = amount + {change}, k = {k} WHERE id = {row}")
                cursor.execute("COMMIT")
                made.append(row)

    writer = threading.Thread(target=write)
    writer.start()
    try:
        yield made
        assert writer.is_alive()
    finally:
        stop.set()
        writer.join()


def open_accounts(database):
    database.execute(
        "CREATE TABLE accounts (id INT PRIMARY KEY, k INT, amount INT)",
        f"INSERT INTO accounts SELECT n, n, 100 FROM {database.series(ACCOUNTS)}",
    )


def expect_one_moment(folder):
    rows = parquet_rows(folder)
    assert sorted(row[0] for row in rows) == list(range(1, ACCOUNTS + 1))
    assert sum(row[2] for row in rows) == 100 * ACCOUNTS


def expect_constant_totals(agent, database):
    open_accounts(database)
    shapes = [{"table": "accounts"}, {"table": "accounts", "split-by": "k"}]
    shapes.append({"query": "SELECT a.* FROM accounts a JOIN accounts b ON b.id = a.id", "split-by": "a.k"})
    jobs = [job_for(database, agent.folder / f"out{i}", **shape) for i, shape in enumerate(shapes * 3)]
    with transfers(database) as made:
        reports = agent.run(*jobs).reports
    assert made
    for i, report in enumerate(reports):
        assert report["snapshot"] == "shared"
        expect_one_moment(agent.folder / f"out{i}")


@on_every_server
def test_totals_hold_while_writers_move_rows(agent, database):
    if database.kind == "sqlite":
        database.execute("PRAGMA journal_mode = WAL")
    expect_constant_totals(agent, database)


def test_totals_hold_in_sqlite_without_a_write_ahead_log(agent, sqlite):
    expect_constant_totals(agent, sqlite)


@pytest.mark.parametrize("database", ["mariadb", MYSQL], indirect=True)
def test_select_rights_are_enough_to_share_a_moment(agent, database):
    user = database.name
    database.execute(
        f"CREATE TABLE t (id INT PRIMARY KEY) SELECT n AS id FROM {database.series(100)}",
        "CREATE VIEW v AS SELECT * FROM t",
        f"CREATE USER {user}@localhost, {user}@'%'",
        f"GRANT SELECT ON {database.name}.* TO {user}@localhost, {user}@'%'",
    )
    try:
        keys = {"source": {**database.source, "username": user}, "split-by": "id"}
        reports = agent.run(*(job_for(database, agent.folder / name, table=name, **keys) for name in "tv")).reports
    finally:
        database.execute(f"DROP USER {user}@localhost, {user}@'%'")
    assert [(report["snapshot"], report["rows"]) for report in reports] == [("shared", 100)] * 2
    assert sum("SHOW VIEW" in str(report["notes"]) for report in reports) == 1


@contextmanager
def own_mariadb(folder, *options):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    folder.mkdir()
    settings = [f"--user={getpass.getuser()}", f"--datadir={folder}", f"--port={port}", "--bind-address=127.0.0.1"]
    small = ["--skip-grant-tables", "--socket=socket", "--innodb-log-file-size=8M", "--innodb-flush-method=nosync"]
    command = ["/usr/sbin/mariadbd", "--no-defaults", *settings, *small, *options]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as server:
        try:
            (folder / "mysql").mkdir()
            kind = type("OwnMariaDB", (MariaDB,), {"port": port})
            while True:
                try:
                    database = kind("own")
                    break
                except pymysql.OperationalError:
                    assert server.poll() is None
                    time.sleep(0.05)
            yield database
            database.drop()
        finally:
            server.kill()


@pytest.mark.parametrize("options", ["--skip-log-bin", "--log-bin --server-id=1 --binlog-ignore-db=own"])
def test_writes_that_the_log_misses_are_not_called_shared(agent, options):
    with own_mariadb(agent.folder / "server", *options.split()) as database:
        open_accounts(database)
        jobs = [job_for(database, agent.folder / f"out{m}", table="accounts", mappers=m) for m in (4, 1)]
        with transfers(database):
            reports = agent.run(*jobs).reports
    assert [report["snapshot"] for report in reports] == ["per-connection", "shared"]
    assert sorted(row[0] for row in parquet_rows(agent.folder / "out4")) == list(range(1, ACCOUNTS + 1))
    expect_one_moment(agent.folder / "out1")


@pytest.mark.mysql
def test_mappers_take_turns_when_writers_never_pause(agent, mysql):
    """A transaction that owns its GTID from the start, as on a replica, looks like a commit that never ends."""
    open_accounts(mysql)
    with transfers(mysql), closing(mysql.connect()) as replica:
        replica.cursor().execute(f"SET gtid_next = '{uuid.uuid4()}:1'")
        report = agent.run(job_for(mysql, agent.folder / "out", table="accounts", **{"split-by": "k"})).report
    assert (report["snapshot"], len(data_files(agent.folder / "out"))) == ("shared", 4)
    assert "took turns on 1 connection" in " ".join(report["notes"])
    expect_one_moment(agent.folder / "out")


@pytest.mark.parametrize("route", ["native", "odbc"])
def test_a_position_is_not_trusted_while_an_xa_commit_may_be_under_way(agent, route):
    """MariaDB logs an XA COMMIT before its rows can be seen, so one position can stand for two moments."""
    with own_mariadb(agent.folder / "server", "--log-bin", "--server-id=1") as database:
        open_accounts(database)
        database.source = database.routes[route]
        move = "UPDATE accounts SET amount = amount + IF(id = 1, 7, -7) WHERE id IN (1, 5000)"
        prepare = ["XA START 'x'", move, "XA END 'x'", "XA PREPARE 'x'"]
        database.execute(*prepare, "XA COMMIT 'x'", *prepare)
        during = agent.run(job_for(database, agent.folder / "during", table="accounts")).report
        database.execute("XA COMMIT 'x'")
        after = agent.run(job_for(database, agent.folder / "after", table="accounts")).report
    assert [report["snapshot"] for report in (during, after)] == ["shared"] * 2
    assert ["on 1 connection" in " ".join(report.get("notes", [])) for report in (during, after)] == [True, False]
    expect_one_moment(agent.folder / "during")
    expect_one_moment(agent.folder / "after")


def test_a_view_is_judged_by_the_tables_behind_it(agent, mariadb):
    far = f"{mariadb.name}_far"
    mariadb.execute(f"CREATE DATABASE {far}")
    try:
        for engine in ("MyISAM", "InnoDB"):
            mariadb.execute(
                f"CREATE TABLE {far}.t_{engine} ENGINE = {engine} SELECT n FROM {mariadb.series(100)}",
                f"CREATE VIEW {far}.v_{engine} AS SELECT n FROM {far}.t_{engine}",
                f"CREATE VIEW of_{engine} AS SELECT n FROM {far}.v_{engine}",
            )
        jobs = [job_for(mariadb, agent.folder / v, table=v, **{"split-by": "n"}) for v in ("of_MyISAM", "of_InnoDB")]
        assert [report["snapshot"] for report in agent.run(*jobs).reports] == ["per-connection", "shared"]
    finally:
        mariadb.execute(f"DROP DATABASE {far}")


def test_finished_mappers_end_their_transactions(agent, postgres):
    postgres.execute(f"CREATE TABLE t AS SELECT n AS id FROM {postgres.series(400)}", "SELECT pg_advisory_lock(1)")
    query = "SELECT id, CASE WHEN id % 100 = 50 THEN pg_advisory_lock_shared(1 + id / 100)::text END AS gate FROM t"
    postgres.execute("SELECT pg_advisory_lock(n) FROM generate_series(2, 4) n")
    process = agent.start_run(job_for(postgres, agent.folder / "out", query=query))
    others = "FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
    await_rows(postgres, f"SELECT 1 {others} AND wait_event = 'advisory' HAVING count(*) = 4")
    postgres.execute("SELECT pg_advisory_unlock(n) FROM generate_series(2, 4) n")
    await_rows(postgres, f"SELECT 1 {others} AND xact_start IS NOT NULL HAVING count(*) = 2")
    postgres.execute("SELECT pg_advisory_unlock(1)")
    assert agent.wait(process).report["rows"] == 400


def test_tables_without_transactions_are_not_called_shared(agent, mariadb):
    mariadb.execute(
        f"CREATE TABLE t (id INT PRIMARY KEY, k INT) ENGINE = MyISAM SELECT n AS id, n AS k FROM {mariadb.series(100)}",
        "CREATE VIEW v AS SELECT * FROM t",
    )
    shapes = [{"table": "t"}, {"table": "t", "split-by": "k"}, {"table": "v", "split-by": "k"}]
    reports = agent.run(*(job_for(mariadb, agent.folder / f"out{i}", **s) for i, s in enumerate(shapes))).reports
    assert [(report["snapshot"], report["rows"]) for report in reports] == [("per-connection", 100)] * 3
    assert ["read twice" in " ".join(report.get("notes", [])) for report in reports] == [False, True, True]


@pytest.mark.parametrize("victims", ["max(pid)", "min(pid)", "pid"])
def test_killed_readers_cost_no_row(agent, postgres, victims):
    """Each mapper stops halfway at a lock of the test's, where one or all are killed and the table changes."""
    postgres.execute(
        f"CREATE TABLE t AS SELECT n AS id FROM {postgres.series(40_000)}",
        "SELECT pg_advisory_lock(1)",
    )
    query = "SELECT id, CASE WHEN id % 10000 = 5000 THEN pg_advisory_lock_shared(1)::text END AS gate FROM t"
    process = agent.start_run(job_for(postgres, agent.folder / "out", query=query))
    waiting = "FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'"
    await_rows(postgres, f"SELECT 1 {waiting} HAVING count(*) = 4")
    postgres.execute(
        "DELETE FROM t WHERE id % 2 = 1",
        f"SELECT pg_terminate_backend({victims}, 10000) {waiting}",
        "SELECT pg_advisory_unlock(1)",
    )
    assert agent.wait(process).report["snapshot"] == "shared"
    ids = sorted(row[0] for row in parquet_rows(agent.folder / "out"))
    assert ids == list(range(2, 40_001, 2) if victims == "pid" else range(1, 40_001))


def test_a_reload_that_commits_as_the_read_begins_is_seen_whole(agent, postgres):
    postgres.execute(f"CREATE TABLE t AS SELECT n AS id FROM {postgres.series(10)}")
    with postgres.connect() as loader, loader.transaction():
        loader.execute(f"TRUNCATE t; INSERT INTO t SELECT n FROM {postgres.series(100)}")
        process = agent.start_run(job_for(postgres, agent.folder / "out", table="t"))
        await_rows(postgres, "SELECT 1 FROM pg_locks WHERE relation = 't'::regclass AND NOT granted")
    assert agent.wait(process).report["rows"] == 100


def test_few_connections_and_column_grants_are_enough(agent, postgres):
    role = postgres.name
    postgres.execute(
        "CREATE TABLE t (id INT PRIMARY KEY, secret INT)",
        f"INSERT INTO t SELECT n, n FROM {postgres.series(1000)}",
        f"CREATE ROLE {role} LOGIN CONNECTION LIMIT 2",
        f"GRANT SELECT (id) ON t TO {role}",
    )
    try:
        source = {**postgres.source, "username": role}
        report = agent.run(
            job_for(postgres, agent.folder / "out", source=source, table="t", columns=["id"], mappers=6)
        ).report
    finally:
        postgres.execute(f"DROP OWNED BY {role}", f"DROP ROLE {role}")
    assert report["snapshot"] == "shared"
    assert sorted(parquet_rows(agent.folder / "out")) == [(n,) for n in range(1, 1001)]


@pytest.mark.parametrize("route", ["native", "odbc at read committed"])
def test_a_killed_mariadb_reader_hands_its_task_to_a_survivor(agent, mariadb, route):
    gate = f"'{mariadb.name}'"
    mariadb.execute(
        f"CREATE TABLE t (id INT PRIMARY KEY) SELECT n AS id FROM {mariadb.series(100)}",
        f"DO GET_LOCK({gate}, 0)",
    )
    if route != "native":
        start = ";INITSTMT=SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED"
        mariadb.source = {**mariadb.odbc_source, "url": mariadb.odbc_source["url"] + start}
    query = f"SELECT id, IF(id % 25 = 12, GET_LOCK({gate}, 60) + RELEASE_LOCK({gate}), 0) AS gate FROM t"
    process = agent.start_run(job_for(mariadb, agent.folder / "out", query=query))
    waiting = "FROM information_schema.processlist WHERE db = DATABASE() AND state = 'User lock'"
    ((victim,),) = await_rows(mariadb, f"SELECT MAX(id) {waiting} HAVING COUNT(*) = 4")
    mariadb.execute("DELETE FROM t WHERE id % 2 = 1", f"KILL {victim}", f"DO RELEASE_LOCK({gate})")
    assert agent.wait(process).report["snapshot"] == "shared"
    assert sorted(row[0] for row in parquet_rows(agent.folder / "out")) == list(range(1, 101))


def test_a_read_that_starts_again_still_gets_its_hive_table(agent, postgres, hdfs, hive4):
    postgres.execute("SELECT pg_advisory_lock(1)")
    agent.site(filesystem=hdfs.settings, hive=hive4.settings)
    table = f"{hive4.database}.t"
    job = {"source": postgres.source, "mappers": 1, "target-dir": hdfs.path("t"), "hive-table": table}
    process = agent.start_run({**job, "query": "SELECT 7 AS id, pg_advisory_lock_shared(1)::text AS gate"})
    waiting = "FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'"
    await_rows(postgres, f"SELECT pg_terminate_backend(pid, 10000) {waiting}")
    postgres.execute("SELECT pg_advisory_unlock(1)")
    assert "started again" in agent.wait(process).stderr
    assert hive4.query(f"SELECT id FROM {table}") == [(7,)]
