"""The database's side of an export: modes, atomicity and bad records. test_export_sources.py has the other."""

import signal
import time
from decimal import Decimal

import duckdb
import pytest

from support.databases import MYSQL, on_every_server
from support.relay import Relay

FRUIT = "CREATE TABLE fruit (id INT PRIMARY KEY, name VARCHAR(8), kilos DECIMAL(6,2))"
STOCK = [(1, "apple", Decimal("1.50")), (2, None, Decimal("2.00"))]
on_native_servers = pytest.mark.parametrize("database", ["postgres", "mariadb", MYSQL], indirect=True)
on_two_servers = pytest.mark.parametrize("database", ["postgres", "mariadb"], indirect=True)


def stock(database):
    database.execute(FRUIT, "INSERT INTO fruit VALUES (1, 'apple', 1.5), (2, NULL, 2)")


def rows(database, table="fruit"):
    return database.query(f"SELECT * FROM {table} ORDER BY 1")


def export(agent, source, *files, **keys):
    """A job that exports a new folder of these texts."""
    folder = f"in{len(list(agent.folder.glob('in*')))}"
    for number, text in enumerate(files):
        agent.write(f"{folder}/part-m-{number:05}", text)
    keys = {key.replace("_", "-"): value for key, value in keys.items()}
    return {"source": source, "export-dir": folder} | ({} if "call" in keys else {"table": "fruit"}) | keys


def lines(first, count):
    return "".join(f"{n},n{n % 1000},{n % 100}.25\n" for n in range(first, first + count))


def table_names(database):
    scope = "table_schema = 'public'" if database.kind == "postgres" else "table_schema = DATABASE()"
    return sorted(name for (name,) in database.query(f"SELECT table_name FROM information_schema.tables WHERE {scope}"))


@on_every_server
def test_modes(agent, database):
    stock(database)
    source = database.source
    report = agent.run(export(agent, source, "3,fig,3.25\n", "4,null,null\n")).report
    assert (report["rows"], report["published"], report["target"]) == (2, True, "fruit")
    assert rows(database) == [*STOCK, (3, "fig", 3.25), (4, None, None)]

    # Row 3 already has its values, and still counts as matched.
    report = agent.run(export(agent, source, "2,pear,8\n9,absent,1\n3,fig,3.25\nnull,none,0\n", update_key="ID")).report
    assert report["unmatched"] == 2
    assert "'9'" in report["notes"][0]
    assert "NULL" in report["notes"][0]
    assert rows(database) == [STOCK[0], (2, "pear", 8), (3, "fig", 3.25), (4, None, None)]

    upsert = {"update_key": "id", "update_mode": "upsert"}
    assert "unmatched" not in agent.run(export(agent, source, "4,lime,4\n5,plum,5\n", **upsert)).report
    agent.run(export(agent, source, "6,old,1\n1,old,1\n6,new,6\n", "1,new,1\n", **upsert))
    agent.run(export(agent, source, "6\n7\n7\n", columns=["id"], **upsert))
    assert [row[:2] for row in rows(database)] == list(
        enumerate(["new", "pear", "fig", "lime", "plum", "new", None], 1)
    )

    agent.run(export(agent, source, "0.5,3\n", columns=["kilos", "id"], delete_where="id > 6 OR id > 1 -- all but one"))
    assert rows(database) == [(1, "new", 1), (3, None, 0.5)]


@on_every_server
def test_a_bad_record_is_named_and_changes_nothing(agent, database):
    stock(database)
    database.execute(FRUIT.replace("fruit", "stage"))
    cases = {
        "3000000000000000000000,a,1": ["'id'", "3000000000000000000000"],
        "70000,a,1.005": ["'kilos'", "1.005"],
        "70000,a": ["2 fields"],
        "2,twin,1": ["uplicate" if database.kind != "sqlite" else "UNIQUE"],
    }
    if database.kind != "sqlite":
        cases["70000,12345678  ,1"] = ["'name'", "too long"]
    for bad, words in cases.items():
        for keys in [{"delete_where": "id = 1"}, {"staging_table": "stage"}][: 2 if "twin" in bad else 1]:
            job = export(agent, database.source, lines(10, 5000), f"{lines(10000, 4500)}{bad}\n", **keys)
            error = agent.run(job, expect=1).error
            assert all(word in error for word in ["part-m-00001'", "line 4501", *words]), error
            assert (rows(database), rows(database, "stage")) == (STOCK, [])


@on_two_servers
def test_an_empty_source_deletes_nothing(agent, database):
    stock(database)
    (agent.folder / "bare").mkdir()
    keys = {"delete_where": "1 = 1"}
    jobs = [
        export(agent, database.source, "", "", **keys),
        export(agent, database.source, "5,a,1\n", min_rows=2, **keys),
    ]
    jobs += [jobs[0] | {"export-dir": folder} for folder in ("bare", "missing")]
    assert [report["status"] for report in agent.run(*jobs, expect=1).reports] == ["failed"] * 4
    assert rows(database) == STOCK
    assert agent.run(export(agent, database.source, "")).report["rows"] == 0


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def waiting_sessions(database):
    if database.kind == "postgres":
        return database.query(
            "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
        )
    time.sleep(0.15)  # The server refreshes this table only once it has been left alone.
    return database.query(
        "SELECT id FROM information_schema.processlist JOIN information_schema.innodb_trx ON id = trx_mysql_thread_id"
        " WHERE db = DATABASE() AND trx_state = 'LOCK WAIT'"
    )


def hold_key(database, key):
    """Until the result rolls back, whoever inserts this key waits."""
    other = database.connect()
    other.cursor().execute("BEGIN")
    other.cursor().execute(f"INSERT INTO fruit (id) VALUES ({key})")
    return other


@on_two_servers
@pytest.mark.parametrize("keys", [{}, {"update_key": "id", "update_mode": "upsert"}], ids=["insert", "upsert"])
def test_a_killed_export_leaves_the_table_as_it_was(agent, database, keys):
    stock(database)
    job = export(agent, database.source, lines(10, 20000), delete_where="id = 1", **keys)
    for stop in (signal.SIGKILL, signal.SIGTERM):
        with hold_key(database, 15000) as other:
            process = agent.start_run(job)
            wait_until(lambda: waiting_sessions(database))
            process.send_signal(stop)
            agent.wait(process, expect=-stop if stop == signal.SIGKILL else 1)
            other.rollback()
        assert (rows(database), table_names(database)) == (STOCK, ["fruit"])
    assert agent.run(job).report["rows"] == 20000
    assert database.query("SELECT COUNT(*), MIN(id) FROM fruit") == [(20001, 2)]


@on_two_servers
def test_a_lost_connection_starts_the_export_again(agent, database):
    stock(database)
    with hold_key(database, 5000) as other:
        process = agent.start_run(export(agent, database.source, lines(10, 9000)))
        wait_until(lambda: waiting_sessions(database))
        ((session,),) = waiting_sessions(database)
        database.execute(
            f"SELECT pg_terminate_backend({session})" if database.kind == "postgres" else f"KILL {session}"
        )
        other.rollback()
    assert "started again" in agent.wait(process).report["notes"][0]
    assert database.query("SELECT COUNT(*) FROM fruit") == [(9002,)]


@on_two_servers
def test_two_exports_of_one_slice_leave_it_once(agent, database):
    database.execute(FRUIT.replace(" PRIMARY KEY", ""))
    job = export(agent, database.source, lines(10, 30000), delete_where="id >= 10")
    agent.write("job.yaml", job)
    for process in [agent.start("run", "job.yaml") for _ in range(3)]:
        agent.wait(process)
    assert database.query("SELECT COUNT(*) FROM fruit") == [(30000,)]


@on_native_servers
def test_the_grants_that_sqoop_needed_are_enough(agent, database):
    stock(database)
    user = database.name
    if database.kind == "postgres":
        database.execute(f"CREATE USER {user}", f"REVOKE TEMPORARY ON DATABASE {database.name} FROM PUBLIC")
        grantee, drop = user, [f"DROP OWNED BY {user}", f"DROP USER {user}"]
    else:
        grantee = f"{user}@'127.0.0.1'"
        database.execute(f"CREATE USER {grantee}")
        drop = [f"DROP USER {grantee}"]
    try:
        source = database.source | {"username": user}
        database.execute(f"GRANT SELECT, INSERT ON fruit TO {grantee}")
        agent.run(export(agent, source, "3,fig,3\n"))
        upsert = export(agent, source, f"3,date,3\n{lines(10, 9000)}", update_key="id", update_mode="upsert")
        assert "denied" in agent.run(upsert, expect=1).error
        database.execute(f"GRANT UPDATE ON fruit TO {grantee}")
        agent.run(upsert)
        assert agent.run(export(agent, source, "1,a'\\b,1\n5,b,1\n", update_key="id")).report["unmatched"] == 1
    finally:
        database.execute(*drop)
    assert rows(database)[:4] == [(1, "a'\\b", 1), STOCK[1], (3, "date", 3), (10, "n10", 10.25)]
    assert len(rows(database)) == 9003


@on_every_server
def test_staging_table(agent, database):
    stock(database)
    database.execute(FRUIT.replace("fruit", "stage"), "INSERT INTO stage VALUES (99, 'stale', 0)")
    job = export(agent, database.source, lines(10, 5000), lines(6000, 10), staging_table="stage")
    assert "is not empty" in agent.run(job, expect=1).error
    assert (
        "the target itself" in agent.run(job | {"staging-table": "FRUIT", "clear-staging-table": True}, expect=1).error
    )
    assert (len(rows(database)), len(rows(database, "stage"))) == (2, 1)
    agent.run(job | {"clear-staging-table": True})
    one_connection = database.source | {"max-connections": 1}
    agent.run(export(agent, one_connection, "3,a,1\n", "4,b,1\n", staging_table="stage", delete_where="id < 10"))
    assert (len(rows(database)), rows(database)[0][0], rows(database, "stage")) == (5012, 3, [])


@pytest.mark.parametrize("database", ["postgres", "mariadb", MYSQL, "postgres-odbc", "mariadb-odbc"], indirect=True)
def test_call(agent, database):
    database.execute(FRUIT)
    parameters = "(a INT, b VARCHAR(8), c DECIMAL(6,2))"
    body = "INSERT INTO fruit VALUES (a * 10, b, c)"
    if database.kind == "postgres":
        database.execute(
            f"CREATE PROCEDURE add_fruit{parameters} LANGUAGE sql AS '{body}'",
            f"CREATE FUNCTION add_more{parameters} RETURNS int LANGUAGE sql AS '{body} RETURNING id'",
        )
    else:
        database.execute(
            f"CREATE PROCEDURE add_fruit{parameters} {body}",
            f"CREATE PROCEDURE add_more{parameters} BEGIN {body}; SELECT a; END",
        )
    agent.run(export(agent, database.source, "1,it's,1.5\n2,null,2\n", call="add_fruit"))
    error = agent.run(export(agent, database.source, "3,a,1\n4,b,1\n1,twin,1\n", call="ADD_MORE"), expect=1).error
    assert "line 3" in error
    assert rows(database) == [(10, "it's", 1.5), (20, None, 2)]
    assert "no such procedure" in agent.run(export(agent, database.source, "1\n", call="absent"), expect=1).error


def test_myisam_is_read_ahead_and_said_to_be_fragile(agent, mariadb):
    mariadb.execute(f"{FRUIT} ENGINE = MyISAM")
    report = agent.run(export(agent, mariadb.source, f"{lines(1, 9000)}x,y,z\n"), expect=1).report
    assert "MyISAM" in report["notes"][0]
    assert rows(mariadb) == []
    error = agent.run(export(agent, mariadb.source, "1,a,1\n1,b,1\n"), expect=1).error
    assert "part of the rows" in error
    mariadb.execute("CREATE VIEW shown AS SELECT * FROM fruit")
    error = agent.run(export(agent, mariadb.source, "2,a,1\n2,b,1\n", table="shown"), expect=1).error
    assert "part of the rows" in error


@on_two_servers
def test_a_staging_table_must_not_share_the_targets_rows(agent, database):
    stock(database)
    database.execute("CREATE VIEW shown AS SELECT * FROM fruit")
    pairs = [("shown", "fruit")]
    if database.kind == "postgres":
        database.execute("CREATE TABLE part () INHERITS (fruit)")
        pairs += [("part", "fruit"), ("fruit", "part")]
    job = export(agent, database.source, "3,a,1\n", clear_staging_table=True)
    for report in agent.run(*(job | {"staging-table": s, "table": t} for s, t in pairs), expect=1).reports:
        assert "a view, or a part" in report["error"]
    assert rows(database) == STOCK


def refusals(agent, database, source, cases):
    """Each case is a column's type and a value that it would not keep."""
    for number, (declared, _) in enumerate(cases):
        database.execute(f"CREATE TABLE t{number} (id INT, v {declared})")
    jobs = [export(agent, source, f"1,{value}\n" * 2, table=f"t{number}") for number, (_, value) in enumerate(cases)]
    for number, (case, report) in enumerate(zip(cases, agent.run(*jobs, expect=1).reports, strict=True)):
        assert "line 1" in report.get("error", ""), (case, report)
        assert rows(database, f"t{number}") == [], case


def test_no_server_mends_a_value(agent, product):
    cases = [("DATE", "2021-02-31"), ("BIGINT", "1.5"), ("DECIMAL(5,2)", "1000")]
    if product.kind == "sqlite":
        cases += [("REAL", "NaN"), ("DECIMAL(20,4)", "1234567890123.4567")]
    else:
        cases += [("VARCHAR(2)", "äö "), ("TIME(1)", "01:02:03.25"), ("NUMERIC(50,2)", "1.234"), ("SMALLINT", "40000")]
    if product.kind == "postgres":
        product.execute("CREATE DOMAIN code AS VARCHAR(2)")
        cases += [("TIMESTAMP(0)", "2020-01-02 03:04:05.6"), ("code", "ab "), ("NUMERIC(5,-2)", "150"), ("UUID", "x")]
        cases += [("TEXT", "a\0b"), ("REAL", "1e39"), ("MONEY", "1.005"), ("NUMERIC(50,2)", "12345e-3")]
        cases += [("NAME", "x" * 64), ('"char"', "ab"), ("DATE[]", "{01/02/2020}"), ("INTERVAL", "1500")]
        cases += [("INTERVAL(0)", "0.5 s"), ("INTERVAL DAY", "1 day 01:00"), ("INTERVAL", "00:00:00.1234567")]
        cases += [("NUMERIC(3,1)[]", "{1.25}"), ("VARCHAR(1)[]", '"{""a ""}"'), ("TIMETZ(0)", "01:02:03.6+01")]
    elif product.kind != "sqlite":
        cases += [("DATETIME", "2020-01-02 03:04:05.6"), ("INT UNSIGNED", "-1"), ("YEAR", "5"), ("FLOAT(5,2)", "1.234")]
        cases += [("TIMESTAMP NOT NULL", "null"), ("TIMESTAMP NULL", "1960-01-01 00:00:00"), ("DOUBLE", "Infinity")]
        cases += [("ENUM('a')", "b"), ("INT NOT NULL", "null"), ("CHAR(3) CHARSET latin1", "你"), ("BIT(3)", "8")]
        cases += [("ENUM('a', '1'',''2')", "2"), ("SET('a', 'b')", "3"), ("TINYTEXT CHARSET utf8mb4", "ä" * 127 + "  ")]
    if product.kind == "mysql":
        cases += [("JSON", "[0.12345678901234567890]"), ("JSON", "18446744073709551616")]
    for source in product.routes.values():
        refusals(agent, product, source, cases)
        product.execute(*(f"DROP TABLE t{number}" for number in range(len(cases))))


def test_postgres_rounds_no_member_of_an_array_composite_or_range(agent, postgres):
    postgres.execute(
        "CREATE DOMAIN price AS numeric(5,2)",
        "CREATE DOMAIN ratio AS real",
        "CREATE TYPE part AS (note text, weight real, cost price)",
        "CREATE TYPE kit AS (first part, rest part[], at timestamp, code varchar(2))",
        "CREATE TYPE band AS RANGE (subtype = float8)",
    )
    odd = r'"a,""b"" \\ (0.123456789)"'
    cases = {
        "real[]": ("{{0.1,1E10},{0.100000001,NULL},{NaN,-Infinity}}", '{0.1,"0.123456789"}'),
        "float8[]": ("{0.10000000000000001,-0.0,9007199254740992}", "{9007199254740993}"),
        "price[]": ("{1.5,1.250}", "{1.255}"),
        "ratio[]": ("{16777216}", "{16777217}"),
        "part": (f"({odd},0.5,)", f"({odd},0.5,1.255)"),
        "kit": (r'("("""",1,)","{""(x,2,3)""}",2020-01-02,ab)', r'(,"{""(\\""x,y\\"",0.123456789,3)""}",,)'),
        "kit[]": ('{"(,,2020-01-02 03:04:05.1234560,)"}', '{"(,,2020-01-02 03:04:05.1234567,)"}'),
        "band": ("[0.1,)", "(1,9007199254740993]"),
        "band_multirange": ("{[0.1,2),[3,)}", "{[0,1),[2,9007199254740993]}"),
        "timestamp[]": ("{2020-01-02 03:04Z}", "{2020-01-02 03:04+02}"),
        "point": ("(0.1,-2e3)", "(1,0.12345678901234567890)"),
        "money[]": ("{1.50}", "{1.505}"),
        "date[]": ('{"2020-01-02 00:00"}', '{"2020-01-02 03:04"}'),
    }
    jobs = []
    for number, (kind, values) in enumerate(cases.items()):
        postgres.execute(f"CREATE TABLE t{number} (v {kind})")
        for value in values:
            quoted = '"' + value.replace('"', '""') + '"\n'
            jobs.append(export(agent, postgres.source, quoted, table=f"t{number}", text={"quoting": "minimal"}))
    reports = agent.run(*jobs, expect=1).reports
    for number, kind in enumerate(cases):
        assert reports[2 * number].get("error") is None, kind
        assert "would round" in reports[2 * number + 1].get("error", ""), kind
        assert postgres.query(f"SELECT count(*) FROM t{number}") == [(1,)]

    postgres.execute("CREATE PROCEDURE keep(n int, v real[]) LANGUAGE sql AS 'INSERT INTO t0 VALUES (v)'")
    calls = [export(agent, postgres.source, f"1,{{{value}}}\n", call="keep") for value in ("0.1", "0.123456789")]
    kept, refused = agent.run(*calls, expect=1).reports
    assert kept["rows"] == 1 and "would round" in refused["error"]


def test_postgres_is_asked_what_it_would_round(agent, postgres):
    postgres.execute("CREATE TABLE fruit (id INT, a NUMERIC(3,1)[], b INTERVAL(0), c CHAR(3)[], d DATERANGE)")
    good = '1,"{1.50,2}",1.5 days,{i\'},"[2020-01-02,2020-01-03)"\n'
    agent.run(export(agent, postgres.source, f"{good}2,null,null,null,null\n"))
    assert postgres.query("SELECT a::text, b::text, c FROM fruit WHERE id = 1") == [
        ("{1.5,2.0}", "1 day 12:00:00", ["i' "])
    ]
    for bad, cause in {"{1.25}": "would round", "{x}": "invalid input"}.items():
        error = agent.run(
            export(agent, postgres.source, good * 700 + f"3,{bad},null,null,null\n" + good), expect=1
        ).error
        assert f"line 701, column 'a': '{bad}'" in error
        assert cause in error


@pytest.mark.parametrize("database", ["mariadb", MYSQL], indirect=True)
def test_mysql_takes_numbers_that_it_keeps(agent, database):
    database.execute("CREATE TABLE fruit (a ENUM('it''s', '3', '1'), b JSON)")
    numbers = '[0.30000000000000004, 18446744073709551615, -9223372036854775808, "\\"0.12345678901234567890"]'
    agent.run(export(agent, database.source, f"1|{numbers}\n", text={"field-delimiter": "|", "quoting": "none"}))
    assert rows(database) == [("1", numbers)]


@pytest.mark.mysql
def test_a_row_past_the_packet_limit_is_named(agent, mysql):
    mysql.execute("CREATE TABLE fruit (id INT, v LONGTEXT)")
    ((limit,),) = mysql.query("SELECT @@max_allowed_packet")
    job = export(agent, mysql.source, f"1,a\n2,\\{'x' * (limit // 2)}\n")  # A backslash makes it go as hex.
    error = agent.run_measured(job, expect=1)[0].error
    assert "line 2" in error
    assert "max_allowed_packet" in error


def test_large_values_are_not_copied_for_long(agent, postgres):
    postgres.execute("CREATE UNLOGGED TABLE fruit (id INT, v TEXT)")
    job = export(agent, postgres.source, f"1,{'x' * 25_000_000}\n" * 3, mappers=1)
    assert agent.run_measured(job)[1] < 128
    for i in range(4):
        agent.write(f"four/{i}.csv", f"2,{'x' * 50_000_000}\n")
    job = {"source": postgres.source, "table": "fruit", "export-dir": "four", "mappers": 4}
    assert agent.run_measured(job)[1] < 128 + 4 * 50
    assert postgres.query("SELECT SUM(length(v)) FROM fruit") == [(275_000_000,)]


def test_duckdbs_large_pages_stay_within_the_memory_limit(agent, postgres):
    postgres.execute("CREATE UNLOGGED TABLE fruit (id BIGINT, a TEXT, b TEXT)")
    select = "SELECT i AS id, repeat('a', 200) || i AS a, repeat('b', 200) || i AS b FROM range(400000) t (i)"
    duckdb.sql(f"COPY ({select}) TO '{agent.folder}/a.parquet' (COMPRESSION uncompressed, ROW_GROUP_SIZE 100000)")
    result, megabytes = agent.run_measured({"source": postgres.source, "table": "fruit", "export-dir": "a.parquet"})
    assert result.report["rows"] == 400000
    assert megabytes < 128


@on_two_servers
def test_verify_counts_before_the_commit(agent, database):
    database.execute(FRUIT.replace("fruit", "agent_export"))
    keys = {"table": "agent_export", "verify": True}
    upsert = keys | {"update_key": "id", "update_mode": "upsert"}
    agent.run(
        export(agent, database.source, "1,a,1\n2,a,1\n", **keys),
        export(agent, database.source, "2,b,1\n3,b,1\n", delete_where="id = 1", **upsert),
        export(agent, database.source, "4,b,1\n4,c,1\n3,c,1\n", **upsert),
    )
    kept = [(2, "b", 1), (3, "c", 1), (4, "c", 1)]
    jobs = [export(agent, database.source, "2,d,1\n9,d,1\n", update_key="id", **keys)]
    assert "such as '9'" in agent.run(*jobs, expect=1).error
    if database.kind == "postgres":
        database.execute(
            "CREATE FUNCTION lose() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END'",
            "CREATE TRIGGER lose BEFORE INSERT ON agent_export FOR EACH ROW WHEN (NEW.id = 6) EXECUTE FUNCTION lose()",
        )
        job = export(agent, database.source, "5,a,1\n6,a,1\n", **upsert)
        assert "2 new rows, but grew by 1" in agent.run(job, expect=1).error
        flags = ["--username", "test", "--table", "agent_export", "--export-dir", agent.folder / job["export-dir"]]
        result = agent("export", "--connect", f"jdbc:{database.url}", *flags, "--validate", expect=1)
        assert "grew by 1" in result.stderr
    assert rows(database, "agent_export") == kept


def test_call_takes_other_names_by_position(agent, postgres):
    postgres.execute(
        FRUIT,
        "CREATE PROCEDURE add(p_id INT, name TEXT) LANGUAGE sql AS 'INSERT INTO fruit VALUES ($1, $2)'",
    )
    named = {"call": "add", "text": {"header": True}}
    report = agent.run(export(agent, postgres.source, "id,label\n1,a\n", **named)).report
    assert "by position: id, label" in report["notes"][0]
    swapped = export(agent, postgres.source, "name,id\n2,3\n", **named)
    mixed = export(agent, postgres.source, "id,label\n4,5\n", "label,id\n6,7\n", **named)
    first, second = agent.run(swapped, mixed, expect=1).reports
    assert "no parameter is named after" in first["error"]
    assert "not the first file's" in second["error"]
    assert rows(postgres) == [(1, "a", None)]


@on_native_servers
def test_generated_and_automatic_columns(agent, database):
    automatic = "GENERATED ALWAYS AS IDENTITY" if database.kind == "postgres" else "AUTO_INCREMENT"
    database.execute(
        f"CREATE TABLE fruit (id INT {automatic} PRIMARY KEY, a INT, b INT GENERATED ALWAYS AS (a * 2) STORED)"
    )
    report = agent.run(export(agent, database.source, "0,1,2\n")).report
    assert "computes column 'b'" in report["notes"][0]
    agent.run(export(agent, database.source, "7\n", columns="a"))
    agent.run(export(agent, database.source, "0,2,4\n9,3,6\n", update_key="id", update_mode="upsert"))
    assert rows(database) == [(0, 2, 4), (1, 7, 14), (9, 3, 6)]


def test_postgres_views_rules_and_deferred_constraints(agent, postgres):
    postgres.execute(
        FRUIT,
        'CREATE VIEW "Odd; view" AS SELECT id AS "the ""id""", name FROM fruit',
        "CREATE TABLE inbox (id INT)",
        "CREATE RULE forward AS ON INSERT TO inbox DO INSTEAD INSERT INTO fruit VALUES (NEW.id, 'ruled')",
        "CREATE TABLE child (id INT REFERENCES fruit, late INT REFERENCES fruit DEFERRABLE INITIALLY DEFERRED)",
    )
    source = postgres.source
    agent.run(export(agent, source, "1,a\n", table="Odd; view"), export(agent, source, "2\n", table="inbox"))
    assert rows(postgres) == [(1, "a", None), (2, "ruled", None)]
    assert "line 2" in agent.run(export(agent, source, "1,1\n7,1\n", table="child"), expect=1).error
    report = agent.run(export(agent, source, "1,8\n", table="child"), expect=1).report
    assert "(late)=(8)" in report["error"]
    assert (report["published"], rows(postgres, "child")) == (False, [])


def test_dry_run_lists_every_column_and_writes_nothing(agent, postgres):
    stock(postgres)
    agent.write(
        "job.yaml", export(agent, postgres.source, "x,a,1\ny,much too long,1\n", "3,a,0.001\n", delete_where="true")
    )
    report = agent("run", "--dry-run", "--json", "job.yaml", expect=1).report
    assert [("'id'" in r, "'name'" in r, "'kilos'" in r).index(True) for r in report["refusals"]] == [0, 1, 2]
    assert "(2 in this column)" in report["refusals"][0]
    assert rows(postgres) == STOCK


def test_one_connection_does_it_all(agent, postgres):
    stock(postgres)
    postgres.execute("CREATE TABLE logins (n INT)")
    source = {"url": postgres.url, "username": "test", "init-sql": "INSERT INTO logins VALUES (1)"}
    agent.run(export(agent, source, "3,fig,3.25\n"))
    assert (len(rows(postgres)), rows(postgres, "logins")) == (3, [(1,)])


def test_exports_among_other_jobs(agent, sqlite):
    stock(sqlite)
    sqlite.execute(FRUIT.replace("fruit", "copy"))
    agent.site(defaults={"warehouse-dir": "elsewhere", "format": "avro", "delete-target": True})
    agent.write("a.yaml", {"source": sqlite.source, "table": "fruit", "target-dir": "out", "format": "parquet"})
    agent.write("b.yaml", {"source": sqlite.source, "table": "copy", "export-dir": "out"})
    assert "b: 2 rows from" in agent("run", "a.yaml", "b.yaml").stdout
    assert rows(sqlite, "copy") == STOCK
    assert [report["status"] for report in agent("status", "--json", "a.yaml", "b.yaml").reports] == ["ok", "ok"]
    for command in ("verify", "compact"):
        assert "b: note: passed over" in agent(command, "a.yaml", "b.yaml").stderr

    agent.write(
        "c.yaml", {"source": sqlite.source, "table": "t", "export-dir": "x", "where": "a", "update-mode": "upsert"}
    )
    agent.write("d.yaml", {"source": sqlite.source, "table": "t", "update-key": "id"})
    errors = agent("check", "c.yaml", "d.yaml", expect=2).stderr
    for cause in ("c.yaml:5: 'where' is for imports", "needs 'update-key'", "d.yaml:4: 'update-key' is for exports"):
        assert cause in errors


@pytest.mark.parametrize("reaches_server", [False, True])
@on_two_servers
def test_a_commit_that_gets_no_answer(agent, database, reaches_server):
    """Only PostgreSQL can be asked afterwards. Elsewhere another try could double the rows."""
    database.execute(FRUIT.replace(" PRIMARY KEY", ""))
    seen = []

    def cuts(data):
        seen.append(b"COMMIT" in data and not any(seen))
        return seen[-2:][0] if reaches_server and len(seen) > 1 else seen[-1]

    with Relay(database.port) as relay:
        relay.cuts = cuts
        source = relay.source(database)
        source["url"] += "?sslmode=disable" if database.kind == "postgres" else ""
        report = agent.run(export(agent, source, "1,a,1\n"), expect=None).report
    if database.kind == "postgres":
        assert (report["status"], len(report["notes"]), len(rows(database))) == ("ok", int(not reaches_server), 1)
    else:
        assert "either all of the rows or none" in report["error"]
        assert len(rows(database)) == int(reaches_server)
