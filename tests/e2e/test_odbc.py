"""The real ODBC drivers of PostgreSQL, MariaDB and SQLite. The native drivers and the servers are the witnesses."""

import hashlib
import os
import signal
import socket
import time
from decimal import Decimal
from pathlib import Path

import pyarrow.parquet
import pytest

from support.readers import data_files, parquet_rows

POSTGRES_TYPES = {
    "smallint": "-32768",
    "serial": "2147483647",
    "bigint": "-9223372036854775808",
    "numeric": "1e30 + 0.123456789",
    "numeric(28, 6)": "1.5",
    "numeric(18, 0)": "999999999999999999",
    "numeric(50, 2)": "1.25",
    "price": "3.5",
    "money": "-1234.5",
    "real": "7.038531e-26",
    "float8": "0.1::float8 + 0.2",
    "boolean": "true",
    "text": "E'a\\nb 你好 😀'",
    "char(4)": "'é'",
    "bytea": "'\\x00ff'",
    "date": "'0001-01-01'",
    "time(3)": "'24:00'",
    "timetz": "'10:00+02'",
    "timestamp(0)": "'9999-12-31 23:59:59'",
    "timestamptz": "'2015-03-29 03:10:00.000001+03'",
    "interval": "'1 year -2 days'",
    "uuid": "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'",
    "jsonb": "'{\"a\": 1}'",
    "int[]": "array_fill(7, '{1000}')",
    "bit(3)": "b'101'",
    "inet": "'10.0.0.1'",
}

MARIADB_TYPES = {
    "tinyint unsigned": "255",
    "tinyint(1)": "-128",
    "smallint unsigned": "65535",
    "mediumint unsigned": "16777215",
    "int unsigned": "3349714808",
    "int(5) zerofill": "42",
    "bigint": "-9223372036854775808",
    "bigint unsigned": "18446744073709551615",
    "year": "2155",
    "bit(1)": "1",
    "bit(9)": "257",
    "bit(64)": "18446744073709551615",
    "float": "1.2345678",
    "double": "0.1e0 + 0.2e0",
    "decimal(22, 5)": "87658675864540185.12346",
    "decimal(5, 5)": "-0.00001",
    "decimal(65, 2)": "-1.5",
    "date": "'9999-12-31'",
    "datetime(6)": "'2015-03-29 03:10:00.000001'",
    "timestamp(3) null": "'2015-03-29 03:10:00.120'",
    "time(2)": "'-838:59:58.10'",
    "varchar(3) charset utf8mb4": "'😀😀😀'",
    "varchar(3) charset latin1": "'é'",
    "text": "concat('a', char(0), 'b')",
    "json": "'{\"a\":1}'",
    "enum('a', 'b')": "'b'",
    "binary(8)": "x'00000000A859E277'",
    "blob": "''",
    "point": "point(1, 2)",
}


@pytest.fixture(params=["postgres", "mariadb"])
def server(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["postgres", "mariadb", "sqlite"])
def any_database(request):
    return request.getfixturevalue(request.param)


def job(source, target="out", **keys):
    if "query" in keys:
        keys["query"] = f"SELECT * FROM ({keys['query']}) q WHERE $CONDITIONS"
    else:
        keys.setdefault("table", "t")
    return {"source": source, "target-dir": target, "format": "parquet", "mappers": 1, **keys}


def create_every_type(server):
    types = MARIADB_TYPES if server.kind == "mariadb" else POSTGRES_TYPES
    if server.kind == "postgres":
        server.execute("CREATE DOMAIN price AS numeric(10, 2)")
    server.execute(
        f"CREATE TABLE t ({', '.join(f'c{i} {name}' for i, name in enumerate(types))})",
        f"INSERT INTO t VALUES ({', '.join(types.values())})",
        "INSERT INTO t (c0) VALUES (NULL)",
    )


def table_in(folder):
    (path,) = data_files(folder)
    return pyarrow.parquet.read_table(path)


def test_every_type_equals_the_native_drivers(agent, server):
    create_every_type(server)
    agent.run(job(server.source, "native"), job(server.odbc_source), env={"LC_ALL": "C", "TZ": "Europe/Helsinki"})
    native, odbc = table_in(agent.folder / "native"), table_in(agent.folder / "out")
    assert odbc.schema == native.schema
    assert odbc.to_pylist() == native.to_pylist()
    assert odbc.num_rows == 2


def test_values_that_drivers_would_change_are_refused(agent, postgres, mariadb):
    mariadb.execute("SET sql_mode = ''", "CREATE TABLE t (a datetime, b date)")
    mariadb.execute("INSERT INTO t VALUES ('0000-00-00', '2025-00-15')")
    cases = [
        (job(postgres.odbc_source, query="SELECT 'infinity'::timestamptz v"), "'infinity'"),
        (job(postgres.odbc_source, query="SELECT '-infinity'::date v"), "'-infinity'"),
        (job(postgres.odbc_source, query="SELECT '0044-03-15 BC'::date v"), "BC'"),
        (job(postgres.odbc_source, query="SELECT 'NaN'::numeric(5, 2) v"), "'NaN'"),
        (job(mariadb.odbc_source, columns=["a"]), "'0000-00-00"),
        (job(mariadb.odbc_source, columns=["b"]), "'2025-00-15'"),
    ]
    result = agent.run(*({**case, "target-dir": f"out{i}"} for i, (case, _) in enumerate(cases)), expect=1)
    for report, (_, value) in zip(result.reports, cases, strict=True):
        assert value in report["error"]
    assert not list(agent.folder.glob("out*/part*"))


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
def test_text_is_utf8_in_sql_names_and_values(agent, any_database, locale):
    any_database.execute("CREATE TABLE t (größe text)", "INSERT INTO t VALUES ('你好😀'), ('other')")
    query = "SELECT größe AS renamed, größe FROM t WHERE größe = '你好😀'"
    agent.run(job(any_database.odbc_source, query=query), env={"LC_ALL": locale, "PGCLIENTENCODING": "LATIN1"})
    assert parquet_rows(agent.folder / "out") == [("你好😀", "你好😀")]
    assert table_in(agent.folder / "out").column_names[0] == "renamed"


def create_long_values(database):
    """Long values among short ones, in every place of a block. Returns the rows."""
    text, blob = {"postgres": ("text", "bytea"), "mariadb": ("longtext charset utf8mb4", "longblob")}.get(
        database.kind, ("text", "blob")
    )
    rows = [(n, f"{n}" + "€" * (n % 5 * 90), n / 4, bytes([n % 256]) * (n % 7 * 128)) for n in range(1, 1500)]
    rows[700:703] = [(n, "a" + "€" * 100_000 * (n - 700), None, os.urandom(100_000)) for n in (701, 702, 703)]
    rows += [(1500, "x" * 5_000_000, 1.0, None), (1501, None, 1.0, b""), (1502, "", 1.0, b"\0")]
    database.execute(f"CREATE TABLE t (id int, s {text}, r double precision, b {blob})", "BEGIN")
    database.insert("t", rows)
    database.execute("COMMIT")
    return rows


def digests(rows):
    return [(row[0], hashlib.sha1(repr(row).encode()).hexdigest()) for row in sorted(rows)]


def test_long_values_arrive_whole_in_their_own_rows(agent, any_database):
    rows = create_long_values(any_database)
    agent.run(job(any_database.odbc_source))
    assert digests(parquet_rows(agent.folder / "out")) == digests(rows)


def test_a_thousand_columns(agent, any_database):
    query = "SELECT " + ", ".join(f"{f'n + {i}' if i % 2 else repr(f'v{i}')} AS c{i}" for i in range(1000))
    agent.run(job(any_database.odbc_source, query=f"{query} FROM {any_database.series(100)}"))
    rows = [tuple(map(str, row)) for row in parquet_rows(agent.folder / "out")]
    assert rows == [tuple(str(n + i) if i % 2 else f"v{i}" for i in range(1000)) for n in range(1, 101)]


def test_a_driver_without_a_profile_is_read_through_utf16(agent, mariadb):
    """MariaDB's driver stands in, under a name that the program does not know."""
    library = next(Path("/usr/lib").glob("*/odbc/libmaodbc.so"))
    unknown = agent.folder / "libxxodbc.so"
    unknown.write_bytes(library.read_bytes().replace(b"libmaodbc", b"libxxodbc"))
    url = mariadb.odbc_source["url"].replace("MariaDB Unicode", str(unknown)) + ";CHARSET=utf8mb4"
    mariadb.execute("CREATE TABLE t (größe varchar(3), f float, d decimal(18, 0), s longtext) CHARSET utf8mb4")
    rows = [("你😀", 0.5, Decimal(999999999999999999), "é€😀" * 1000), ("b", None, None, "")]
    mariadb.insert("t", [*rows, ("c", 0, 0, "")])
    agent.run(job({"url": url, "username": "root"}, where="größe IN ('你😀', 'b')"), env={"LC_ALL": "C"})
    assert parquet_rows(agent.folder / "out") == rows


def peak_megabytes(agent, one_job, env):
    process = agent.start_run(one_job, env={"ASAN_OPTIONS": "quarantine_size_mb=1", **env})
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, process.communicate()
    return usage.ru_maxrss / 1024


def test_a_plain_postgres_dsn_streams_and_keeps_its_settings(agent, postgres):
    ini = agent.write(
        "odbc.ini",
        f"[shop]\nDriver=PostgreSQL Unicode\nServername=localhost\nPort={postgres.port}\nDatabase={postgres.name}\n"
        "Username=test\nLFConversion=1\nConnSettings=SET application_name TO mine\n",
    )
    # The long rows follow short ones, which say nothing of what is to come.
    long_text = "repeat('x', CASE WHEN n > 2000 THEN 200000 ELSE 1 END)"
    query = f"SELECT {long_text} AS s, E'\\n' || current_setting('application_name') AS name FROM "
    small, large = (
        peak_megabytes(agent, job("odbc:DSN=shop", f"out{n}", query=query + postgres.series(n)), {"ODBCINI": str(ini)})
        for n in (1, 2600)
    )
    assert large < small + 80
    assert parquet_rows(agent.folder / "out1") == [("x", "\nmine")]


def test_a_password_may_hold_any_character(agent, mariadb):
    password = "a;b}=c{+%41 é'"
    cursor = mariadb.connection.cursor()
    cursor.execute(f"CREATE USER {mariadb.name}@localhost IDENTIFIED BY %s", [password])
    try:
        mariadb.execute(f"GRANT SELECT ON {mariadb.name}.* TO {mariadb.name}@localhost", "CREATE TABLE t SELECT 1 a")
        source = {"url": mariadb.odbc_source["url"], "username": mariadb.name, "password-env": "SECRET"}
        assert agent.run(job(source), env={"SECRET": password}).report["rows"] == 1
        wrong = agent.run(job(source, "other"), expect=1, env={"SECRET": "not;the}one"})
    finally:
        mariadb.execute(f"DROP USER {mariadb.name}@localhost")
    assert "Access denied" in wrong.error
    assert "hint: check the username, the password" in wrong.error
    assert "the}one" not in wrong.stdout + wrong.stderr


def test_each_mistake_gets_its_message(agent, postgres, mariadb):
    cases = [
        (job("odbc:Driver=Missing"), "odbc-postgresql"),
        (job("odbc:DSN=missing"), "odbc.ini"),
        (job("sqlite:missing.db"), "No such file"),
        (job({**postgres.odbc_source, "username": "nobody"}), "check the username"),
        (job(postgres.odbc_source, table="absent"), "absent"),
        (job(mariadb.odbc_source, table="absent"), "absent"),
    ]
    result = agent.run(*({**case, "target-dir": f"out{i}"} for i, (case, _) in enumerate(cases)), expect=1)
    for report, (_, cause) in zip(result.reports, cases, strict=True):
        assert cause in report["error"]
    assert not (agent.folder / "missing.db").exists()


def test_an_unreachable_server_is_named(agent):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        where = f"Server=127.0.0.1;Port={closed.getsockname()[1]};Database=shop"
        result = agent.run(job(f"odbc:Driver=MariaDB Unicode;{where}"), expect=1)
    assert where in result.error
    assert "hint: check the server's name and port" in result.error


def slow_query(server, seconds, rows):
    """Its first row comes at once."""
    sleep = "pg_sleep" if server.kind == "postgres" else "sleep"
    return f"SELECT n, concat({sleep}(least(n - 1, 1) * {seconds})) AS s FROM {server.series(rows)}"


def await_sleeper(server):
    """Returns the number of the session that runs slow_query."""
    sql = {
        "postgres": f"SELECT pid FROM pg_stat_activity WHERE datname = '{server.name}' AND wait_event = 'PgSleep'",
        "mariadb": f"SELECT id FROM information_schema.processlist WHERE db = '{server.name}' AND state = 'User sleep'",
    }[server.kind]
    deadline = time.monotonic() + 60
    while not (found := server.query(sql)):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found[0][0]


def test_a_killed_connection_is_retried_and_gives_each_row_once(agent, server):
    process = agent.start_run(job(server.odbc_source, query=slow_query(server, 0.01, 100)))
    session = await_sleeper(server)
    server.execute(f"SELECT pg_terminate_backend({session})" if server.kind == "postgres" else f"KILL {session}")
    agent.wait(process)
    assert [row[0] for row in parquet_rows(agent.folder / "out")] == list(range(1, 101))


def test_a_result_that_ends_in_an_error_publishes_nothing(agent, postgres, mariadb):
    limited = {**mariadb.odbc_source, "url": mariadb.odbc_source["url"] + ";INITSTMT={SET max_statement_time = 0.5}"}
    result = agent.run(
        job(postgres.odbc_source, "out0", query=f"SELECT 1 / (9000 - n) AS v FROM {postgres.series(10_000)}"),
        job(limited, "out1", query=f"SELECT repeat('x', 20000) AS v, sleep(0.01) AS s FROM {mariadb.series(1000)}"),
        expect=1,
    )
    assert "division by zero" in result.reports[0]["error"]
    assert "max_statement_time" in result.reports[1]["error"]
    assert not list(agent.folder.glob("out*/part*"))


def test_a_signal_stops_a_waiting_query(agent, server):
    process = agent.start_run(job(server.odbc_source, query=slow_query(server, 100, 3)))
    await_sleeper(server)
    process.send_signal(signal.SIGTERM)
    assert agent.wait(process, expect=1, timeout=20).report["status"] == "failed"


def test_a_dsn_that_asks_for_logs_leaks_no_password(agent, postgres):
    postgres.execute("CREATE TABLE t AS SELECT 1 AS id")
    dsn = f"[logged]\nDriver=PostgreSQL Unicode\nServername=localhost\nPort={postgres.port}\nDatabase={postgres.name}\n"
    env = {"ODBCINI": str(agent.write("odbc.ini", dsn + "CommLog=1\nDebug=1\n")), "PW": "hunter2"}
    source = {"url": "odbc:DSN=logged", "username": "test", "password-env": "PW"}
    process = agent.start_run({"source": source, "table": "t", "target-dir": "out"}, env=env)
    assert agent.wait(process).report["rows"] == 1
    logs = [log for kind in ("psqlodbc", "mylog") for log in Path("/tmp").glob(f"{kind}_agent*{process.pid}.log")]
    assert b"hunter2" not in b"".join(log.read_bytes() for log in logs)
