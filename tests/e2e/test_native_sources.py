"""The PostgreSQL and MySQL drivers: every type, broken streams and failed logins."""

import random
import socket
import struct
import threading
import time
from contextlib import contextmanager, suppress
from datetime import date, datetime
from decimal import Decimal

import pyarrow.parquet
import pytest

from support.readers import data_files, parquet_rows

FLOAT_MAX = struct.unpack("<f", b"\xff\xff\x7f\x7f")[0]
UUID = "123e4567-e89b-12d3-a456-426614174000"

# The column's type, a literal, the type in Parquet and the value there.
POSTGRES_VALUES = [
    ("boolean", "true", "bool", True),
    ("smallint", "-32768", "int16", -32768),
    ("integer", "-2147483648", "int32", -(2**31)),
    ("bigint", "9223372036854775807", "int64", 2**63 - 1),
    ("oid", "4294967295", "int64", 2**32 - 1),
    ("real", "'3.4028235e38'", "float", FLOAT_MAX),
    ("real", "'-Infinity'", "float", float("-inf")),
    ("double precision", "'5e-324'", "double", 5e-324),
    ("numeric(18,0)", "-999999999999999999", "decimal128(18, 0)", Decimal(1 - 10**18)),
    ("numeric(38,38)", "0." + "9" * 38, "decimal128(38, 38)", Decimal("0." + "9" * 38)),
    ("numeric(3,-2)", "99900", "decimal128(5, 0)", Decimal(99900)),
    ("numeric(3,5)", "0.00123", "decimal128(5, 5)", Decimal("0.00123")),
    ("numeric(39,1)", "1.5", "string", "1.5"),
    ("numeric", "1e30", "string", "1" + "0" * 30),
    ("numeric", "'NaN'", "string", "NaN"),
    ("price", "12.5", "decimal128(7, 2)", Decimal("12.50")),
    ("money", "'-92233720368547758.08'", "decimal128(19, 2)", Decimal("-92233720368547758.08")),
    ("text", "'你好'", "string", "你好"),
    ("text", "''", "string", ""),
    ("char(3)", "'a'", "string", "a  "),
    ('"char"', "'x'", "string", "x"),
    ("bytea", r"'\x00ff'", "binary", b"\0\xff"),
    ("date", "'0001-01-01'", "date32[day]", date.min),
    ("time", "'24:00'", "string", "24:00:00"),
    ("time(3)", "'01:02:03.120'", "string", "01:02:03.12"),
    ("timetz", "'01:02:03+05:30'", "string", "01:02:03+05:30"),
    ("timestamp", "'9999-12-31 23:59:59.999999'", "timestamp[us]", datetime.max),
    ("timestamptz", "'1970-01-01 00:00+02'", "timestamp[us]", datetime(1969, 12, 31, 22)),
    ("interval", "'14 months 3 s'", "string", "1 year 2 mons 00:00:03"),
    ("uuid", f"'{UUID}'", "string", UUID),
    ("json", """'{"a":1}'""", "string", '{"a":1}'),
    ("jsonb", """'{"a":1}'""", "string", '{"a": 1}'),
    ("xml", "'<a/>'", "string", "<a/>"),
    ("inet", "'10.0.0.1'", "string", "10.0.0.1"),
    ("bit(3)", "'101'", "string", "101"),
    ("point", "'(0.1,2)'", "string", "(0.1,2)"),
    ("text[]", "ARRAY['a b', NULL]", "string", '{"a b",NULL}'),
    ("mood", "'glad'", "string", "glad"),
    ("pair", "ROW(NULL, NULL)", "string", "(,)"),
]

MYSQL_VALUES = [
    ("TINYINT(1)", "-128", "int8", -128),
    ("TINYINT UNSIGNED", "255", "int16", 255),
    ("SMALLINT UNSIGNED", "65535", "int32", 65535),
    ("MEDIUMINT", "-8388608", "int32", -8388608),
    ("INT UNSIGNED", "3349714808", "int64", 3349714808),
    ("BIGINT", "-9223372036854775808", "int64", -(2**63)),
    ("BIGINT UNSIGNED", "18446744073709551615", "decimal128(20, 0)", Decimal(2**64 - 1)),
    ("BIT(1)", "1", "bool", True),
    ("BIT(12)", "258", "int64", 258),
    ("BIT(64)", "18446744073709551615", "decimal128(20, 0)", Decimal(2**64 - 1)),
    ("YEAR", "2155", "int16", 2155),
    ("FLOAT", "16777215", "float", 16777215.0),
    ("DOUBLE", "0.1e0 + 0.2e0", "double", 0.1 + 0.2),
    ("DECIMAL(22,5)", "87658675864540185.12346", "decimal128(22, 5)", Decimal("87658675864540185.12346")),
    ("DECIMAL(5,5)", "-0.00001", "decimal128(5, 5)", Decimal("-0.00001")),
    ("DECIMAL(6,2) ZEROFILL", "1.5", "decimal128(6, 2)", Decimal("1.50")),
    ("DECIMAL(65,1)", "9" * 64, "string", "9" * 64 + ".0"),
    ("VARCHAR(9)", "'a\\0😀'", "string", "a\0😀"),
    ("VARCHAR(9) CHARSET latin1", "x'e980'", "string", "é€"),
    ("TEXT CHARSET utf16", "'你好'", "string", "你好"),
    ("VARCHAR(9) COLLATE utf8mb4_bin", "'é'", "string", "é"),
    ("BINARY(8)", "x'00000000A859E277'", "binary", bytes.fromhex("00000000A859E277")),
    ("ENUM('a', 'é')", "'é'", "string", "é"),
    ("SET('x', 'y')", "'y,x'", "string", "x,y"),
    ("JSON", """'{"a": "é"}'""", "string", '{"a": "é"}'),
    ("UUID", f"'{UUID}'", "string", UUID),
    ("INET6", "'::1'", "string", "::1"),
    ("POINT", "POINT(1, 2)", "binary", struct.pack("<IBIdd", 0, 1, 1, 1, 2)),
    ("DATE", "'9999-12-31'", "date32[day]", date.max),
    ("TIME(3)", "'-838:59:58.5'", "string", "-838:59:58.5"),
    ("DATETIME", "'2015-03-29 03:10:00'", "timestamp[us]", datetime(2015, 3, 29, 3, 10)),
    ("DATETIME(6)", "'0001-01-01 00:00:00.000001'", "timestamp[us]", datetime(1, 1, 1, microsecond=1)),
    ("TIMESTAMP NULL", "FROM_UNIXTIME(86400)", "timestamp[us]", datetime(1970, 1, 2)),
]


@pytest.fixture(params=["postgres", "mariadb"])
def server(request):
    return request.getfixturevalue(request.param)


def job(source, target="out", **keys):
    return {"source": source, "mappers": 1, "format": "parquet", "target-dir": target, **keys}


def with_url(server, url):
    return {**server.source, "url": url}


def test_every_type_arrives_exactly(agent, server):
    cases = POSTGRES_VALUES if server.kind == "postgres" else MYSQL_VALUES
    if server.kind == "postgres":
        server.execute(
            "CREATE DOMAIN price AS numeric(7,2)",
            "CREATE TYPE mood AS ENUM ('glad')",
            "CREATE TYPE pair AS (a int, b int)",
        )
    declared, literals, types, values = zip(*cases, strict=True)
    server.execute(
        f"CREATE TABLE t ({', '.join(f'c{i} {kind}' for i, kind in enumerate(declared))})",
        f"INSERT INTO t VALUES ({', '.join(literals)})",
        f"INSERT INTO t VALUES ({', '.join(['NULL'] * len(cases))})",
    )
    agent.run(job(server.source, table="t"), env={"TZ": "Europe/Helsinki", "LC_ALL": "C", "PGTZ": "Asia/Tokyo"})
    (file,) = data_files(agent.folder / "out")
    assert tuple(str(kind) for kind in pyarrow.parquet.read_schema(file).types) == types
    assert parquet_rows(agent.folder / "out") == [values, (None,) * len(cases)]


def test_random_decimals_and_strings_of_every_length(agent, server):
    rng = random.Random(1)
    shapes = [(1, 0), (4, 4), (7, 3), (15, 2), (18, 5), (18, 18), (19, 1), (38, 7)]

    def decimal(precision, scale):
        digits = rng.randint(0, precision)
        unscaled = rng.randrange(10**digits) * 10 ** rng.randint(0, precision - digits)
        return None if rng.random() < 0.1 else Decimal(f"{rng.choice([unscaled, -unscaled])}e-{scale}")

    # Lengths around the sizes in which rows are taken from the client libraries.
    lengths = [*range(600), *range(32600, 32780), *range(65400, 65540, 3)]
    rows = [(n, *(decimal(*shape) for shape in shapes), rng.randbytes(n).hex()[:n]) for n in lengths]
    columns = ", ".join(f"d{i} decimal({precision},{scale})" for i, (precision, scale) in enumerate(shapes))
    server.execute(f"CREATE TABLE t (n int, {columns}, s {'text' if server.kind == 'postgres' else 'LONGTEXT'})")
    server.insert("t", rows)
    agent.run(job(server.source, table="t"))
    assert sorted(parquet_rows(agent.folder / "out")) == rows


def test_a_row_of_many_megabytes_arrives_whole(agent, server):
    """MySQL cuts a row into packets at 16 MB."""
    query = "SELECT repeat('ab', 5000000) AS a, repeat('€', 4000000) AS b, 7 AS c"
    agent.run(job(server.source, query=query))
    assert parquet_rows(agent.folder / "out") == [("ab" * 5000000, "€" * 4000000, 7)]


def test_values_that_no_type_holds_are_refused_with_their_text(agent, postgres, mariadb):
    mariadb.execute(
        "SET sql_mode = 'ALLOW_INVALID_DATES'",
        "CREATE TABLE t (a DATETIME, b DATE, c DATE, d TIMESTAMP NULL, e TEXT CHARSET utf8mb3)",
        "INSERT INTO t VALUES ('0000-00-00', '2025-00-15', '2025-02-30', 0, x'eda080')",
    )
    in_mariadb = ["0000-00-00 00:00:00", "2025-00-15", "2025-02-30", "0000-00-00 00:00:00", r"\355\240\200"]
    in_postgres = [
        ("NaN", "numeric(5,2)"),
        ("infinity", "date"),
        ("-infinity", "timestamptz"),
        ("0044-03-15 BC", "date"),
        ("0001-12-31 23:59:59.5 BC", "timestamp"),
        ("10000-01-01 00:00:00", "timestamp"),
    ]
    jobs = [job(mariadb.source, c, query=f"SELECT {c} AS v FROM t") for c in "abcde"]
    jobs += [
        job(postgres.source, f"p{i}", query=f"SELECT '{text}'::{kind} AS v")
        for i, (text, kind) in enumerate(in_postgres)
    ]
    reports = agent.run(*jobs, expect=1).reports
    for report, text in zip(reports, in_mariadb + [text for text, _ in in_postgres], strict=True):
        assert "column 'v'" in report["error"] and f"'{text}'" in report["error"]
        assert not report["published"]


def test_a_computed_bit_is_a_number(agent, mariadb):
    mariadb.execute("CREATE TABLE t (a BIT(1), b BIT(8))", "INSERT INTO t VALUES (1, 200)")
    agent.run(job(mariadb.source, query="SELECT b, COALESCE(a) AS x, COALESCE(b) AS y FROM t -- bits"))
    assert parquet_rows(agent.folder / "out") == [(200, True, 200)]


@pytest.mark.parametrize("encoding", ["LATIN1", "SQL_ASCII"])
def test_other_postgres_encodings(agent, postgres, encoding):
    name = f"{postgres.name}_other"
    postgres.execute(f"CREATE DATABASE {name} TEMPLATE template0 ENCODING '{encoding}' LOCALE 'C'")
    try:
        source = with_url(postgres, postgres.url + "_other")
        query = f"SELECT 'é' AS typed, convert_from('\\xe9', '{encoding}') AS stored"
        result = agent.run(job(source, query=query), expect=int(encoding == "SQL_ASCII"))
    finally:
        postgres.execute(f"DROP DATABASE {name} WITH (FORCE)")
    if encoding == "LATIN1":
        assert parquet_rows(agent.folder / "out") == [("é", "é")]
    else:
        assert "column 'stored'" in result.error


def test_postgres_parameters_apply_and_notices_stay_quiet(agent, postgres):
    postgres.execute(
        "CREATE SCHEMA sales",
        "CREATE FUNCTION sales.loud() RETURNS interval LANGUAGE plpgsql AS "
        "$$BEGIN RAISE WARNING 'chatter'; RETURN '1 day'; END$$",
    )
    url = f"jdbc:{postgres.url}?user=test&currentSchema=sales&prepareThreshold=0"
    result = agent.run(job(url, query="SELECT loud(), current_setting('application_name') -- a comment"))
    assert parquet_rows(agent.folder / "out") == [("1 day", "agent")]
    assert "chatter" not in result.stderr


def test_an_error_after_some_rows_fails_the_job(agent, postgres, mariadb):
    timed = f"{mariadb.name}_u"
    mariadb.execute(
        f"CREATE USER {timed}@localhost WITH MAX_STATEMENT_TIME 0.3", f"GRANT SELECT ON * TO {timed}@localhost"
    )
    slow = "SELECT REPEAT('x', 20000) AS s, SLEEP(0.01) AS z FROM seq_1_to_1000"
    try:
        reports = agent.run(
            job(postgres.source, "p", query=f"SELECT 1 / (200000 - n) AS v FROM {postgres.series(200000)}"),
            job({"url": mariadb.url, "username": timed}, "m", query=slow),
            expect=1,
        ).reports
    finally:
        mariadb.execute(f"DROP USER {timed}@localhost")
    assert "division by zero" in reports[0]["error"]
    assert "max_statement_time" in reports[1]["error"]
    assert not any(report["published"] for report in reports)


@contextmanager
def relay(port, cut_after):
    """Yields a port that leads to `port`, and a list that notes the one time it ends a long reply early."""
    cuts = []

    def pump(source, sink):
        with suppress(OSError):
            passed = 0
            while data := source.recv(65536):
                passed += len(data)
                if passed > cut_after and not cuts:
                    cuts.append(passed)
                    break
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)
        source.close()

    def serve(listener):
        with suppress(OSError):
            while True:
                ends = listener.accept()[0], socket.create_connection(("127.0.0.1", port))
                for pair in ends, ends[::-1]:
                    threading.Thread(target=pump, args=pair, daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, args=[listener], daemon=True).start()
        yield listener.getsockname()[1], cuts
        listener.shutdown(socket.SHUT_RDWR)


def test_a_stream_that_ends_early_is_read_again(agent, server):
    query = f"SELECT n, repeat('x', 100) AS s FROM {server.series(40000)}"
    with relay(server.port, 2_000_000) as (port, cuts):
        agent.run(job(with_url(server, server.url.replace(f":{server.port}", f":{port}")), query=query))
    assert cuts
    assert parquet_rows(agent.folder / "out") == [(n, "x" * 100) for n in range(1, 40001)]


def test_each_failure_to_connect_has_one_clear_message(agent, postgres, mariadb):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        nowhere = f"127.0.0.1:{closed.getsockname()[1]}/db"
        cases = [
            (with_url(postgres, postgres.url + "x"), "does not exist", "database's name"),
            (with_url(mariadb, mariadb.url + "x"), "Unknown database", "database's name"),
            ({"url": postgres.url, "username": "nobody"}, "nobody", "username"),
            ({"url": mariadb.url.replace("//", "//root:hunter2@")}, "Access denied", "password"),
            (with_url(postgres, postgres.url + "?ssl=true"), "SSL", "sslmode"),
            (with_url(mariadb, mariadb.url + "?useSSL=true"), "TLS", "ssl-mode"),
            (with_url(mariadb, mariadb.url + "?sslMode=VERIFY_IDENTITY"), "TLS", "ssl-mode"),
            (with_url(postgres, f"postgresql://{nowhere}"), "refused", "host and port"),
            (with_url(mariadb, f"mysql://{nowhere}"), "refused", "host and port"),
        ]
        result = agent.run(*(job(case[0], f"out{i}", table="t") for i, case in enumerate(cases)), expect=1)
    for report, (source, cause, remedy) in zip(result.reports, cases, strict=True):
        message, hint = report["error"].split("\nhint: ")
        assert source["url"].replace("root:hunter2@", "").split("?")[0] in message
        assert cause in message and remedy in hint
    assert "hunter2" not in result.stdout + result.stderr


def test_a_wrong_postgres_password_is_tried_once(agent, hdfs, proxy):
    """The test server trusts everyone, so a mock gives the refusal."""
    fields = b'SFATAL\0C28P01\0Mpassword authentication failed for user "me"\0\0'
    tries = []

    def outlast_an_idle_connection(request):
        if request.operation == "LISTSTATUS" and not request.path.endswith(".agent"):
            time.sleep(1)
        return request.forward()

    def refuse(listener):
        with suppress(OSError):
            while True:
                with listener.accept()[0] as client:
                    tries.append(client.recv(1000))
                    client.sendall(b"E" + struct.pack(">I", len(fields) + 4) + fields)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=refuse, args=[listener], daemon=True).start()
        url = f"postgresql://me:hunter2@127.0.0.1:{listener.getsockname()[1]}/db?sslmode=disable&gssencmode=disable"
        proxy.handle = outlast_an_idle_connection
        error = agent.run({"source": url, "table": "t", "target-dir": hdfs.root, "append": True}, expect=1).error
        listener.shutdown(socket.SHUT_RDWR)
    assert "password authentication failed" in error and "password-env" in error
    assert len(tries) == 1


def test_a_silent_server_is_given_up_on(agent):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        rest = f"://me@127.0.0.1:{silent.getsockname()[1]}/db?connect_timeout=1"
        started = time.monotonic()
        files = [agent.write(f"{name}.yaml", job(name + rest, name, table="t")) for name in ("postgresql", "mysql")]
        for process in [agent.start("run", "--json", file) for file in files]:
            assert "no answer in 1 s" in agent.wait(process, expect=1).error
    assert time.monotonic() - started < 15
