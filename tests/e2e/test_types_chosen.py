"""`column-types`, `types` and `unrepresentable`, by every driver."""

import math
from decimal import Decimal

import pytest

from support import limits
from support.limits import quoted, same
from support.typed import FORMATS, as_float, differences, job, parquet_types, rows_in

LOST = None  # Rejected, and so NULL under set-null.
DAY = 86_400_000

# The declaration, the type asked for, and {literal: value}.
EVERYWHERE = [
    ("BIGINT", "tinyint", same("-128", "127") | {"128": LOST}),
    ("SMALLINT", "bigint", same("-32768")),
    ("INT", "boolean", {"0": False, "1": True, "2": LOST, "-1": LOST}),
    ("INT", "string", same("-2147483648")),
    ("BIGINT", "decimal(4,2)", {"-99": "-99.00", "100": LOST}),
    ("BIGINT", "double", {str(2**62): 2.0**62, str(2**53 + 1): LOST, "4611686018427388000": LOST}),
    ("INT", "float", {"16777216": 16777216, "16777217": LOST}),
    ("INT", "date", {"20200102": LOST}),
    ("DOUBLE PRECISION", "float", {"0.5": 0.5, "0.1": LOST, "1e300": LOST}),
    ("DOUBLE PRECISION", "bigint", {"3": 3, "1.5": LOST, str(2**62): 2**62, "1e19": LOST}),
    ("DOUBLE PRECISION", "decimal(5,2)", {"0.1": "0.10", "0.125": LOST}),
    ("DOUBLE PRECISION", "string", {"0.1": "0.1", "1e30": "1.0E30"}),
    ("DECIMAL(9,2)", "int", {"12": 12, "12.5": LOST}),
    ("DECIMAL(9,2)", "decimal(30,1)", {"-0.5": "-0.5", "0.05": LOST}),
    ("DECIMAL(9,2)", "double", {"0.1": 0.1}),
    ("DECIMAL(9,2)", "string", same("-0.05")),
    ("BOOLEAN", "int", {"true": 1, "false": 0}),
    ("BOOLEAN", "double", {"true": 1}),
    ("TEXT", "int", {"'007'": 7, "'7x'": LOST, "''": LOST}),
    ("TEXT", "double", {"'1e30'": 1e30, "'NaN'": math.nan, "'0.12345678901234567890'": LOST, "'1e-999'": LOST}),
    ("TEXT", "date", quoted("0001-01-01") | {"'2025-02-30'": LOST}),
    (
        "TEXT",
        "timestamp",
        {"'2020-01-02T03:04:05+01:00'": "2020-01-02 02:04:05", "'2020-01-02 03:04:05.0000001'": LOST},
    ),
    ("TEXT", "binary", {"'é\\'": "é\\".encode()}),
    ("DATE", "timestamp", quoted("9999-12-31")),
    ("DATE", "string", quoted("0001-01-01")),
    ("DATE", "bigint", {"'1969-12-31'": -DAY, "'0001-01-01'": -719162 * DAY}),
    ("DATE", "double", {"'2020-01-02'": LOST}),
    ("TIME(6)", "bigint", {"'03:04:05.6'": 11045600, "'00:00:00.0001'": LOST}),
    ("TIME(6)", "string", quoted("03:04:05.6")),
]


def timestamps(declared):
    return [
        (declared, "date", {"'2020-01-02 00:00:00'": "2020-01-02", "'2020-01-02 00:00:01'": LOST}),
        (declared, "timestamp(3)", quoted("2020-01-02 03:04:05.678") | {"'2020-01-02 03:04:05.6789'": LOST}),
        (declared, "bigint", {"'1969-12-31 23:59:59.999'": -1, "'1969-12-31 23:59:59.9999'": LOST}),
    ]


POSTGRES = [
    *timestamps("timestamp"),
    ("numeric", "decimal(38,9)", {"0.123456789": "0.123456789", "1e30": LOST, "1e-10": LOST, "'NaN'": LOST}),
    ("numeric", "double", {"1.50": 1.5, "'-Infinity'": -math.inf, "0.1 + 1e-50": LOST}),
    ("numeric(5,2)", "string", {"1.5": "1.50", "'NaN'": "NaN"}),
    ("numeric(5,2)", "double", {"'NaN'": math.nan, "2": 2}),
    ("numeric(5,2)", "int", {"'NaN'": LOST}),
    ("real", "double", {"0.1": as_float(0.1), "'NaN'": math.nan}),
    ("money", "string", quoted("-1234.50")),
    ("boolean", "string", same("true", "false")),
    ("bit(1)", "boolean", {"'1'": True}),
    ("date", "string", quoted("infinity", "0044-03-15 BC", "5874897-12-31")),
    ("timestamptz", "string", quoted("-infinity", "294276-12-31 23:59:59.999999+00")),
    ("timestamptz", "bigint", {"'infinity'": LOST, "'1970-01-01 01:00+01'": 0}),
    ("bytea", "string", {"'é'": "é", "'\\xff'": LOST}),
    ("jsonb", "binary", {"'[1]'": b"[1]"}),
]
MYSQL = [
    *timestamps("DATETIME(6)"),
    ("TINYINT(1)", "boolean", {"0": False, "1": True, "2": LOST}),
    ("INT(5) ZEROFILL", "string", same("42")),
    ("DECIMAL(6,2) ZEROFILL", "string", same("1.50")),
    ("BIGINT UNSIGNED", "bigint", same(str(2**63 - 1)) | {str(2**63): LOST}),
    ("BIT(8)", "boolean", {"1": True, "5": LOST}),
    ("BIT(64)", "string", same(str(2**64 - 1))),
    ("DECIMAL(65,1)", "decimal(38,1)", same("1.5") | {"9" * 38: LOST}),
    ("FLOAT", "double", {"0.1": as_float(0.1)}),
    ("FLOAT", "string", same("1.2345678")),
    ("DATE", "string", quoted("0000-00-00", "2025-00-15")),
    ("DATETIME", "string", quoted("0000-00-00 00:00:00", "2025-00-15 01:02:03")),
    ("DATETIME", "bigint", {"'0000-00-00'": LOST}),
    ("TIME", "bigint", {"'-838:59:59'": -3020399000}),
    ("BLOB", "string", {"'é'": "é", "x'ff'": LOST}),
    ("TEXT CHARSET cp1250", "binary", {"x'4181'": b"A\x81"}),
    ("TEXT CHARSET latin1", "binary", {"x'c3a9'": b"\xc3\xa9"}),
    ("TEXT CHARSET cp1250", "int", same("12") | {"x'3181'": LOST}),
]
SQLITE = [
    *timestamps("DATETIME"),
    ("INTEGER", "string", same("1", "1.5", "'abc'")),
    ("INTEGER", "double", {"1.5": 1.5, "'abc'": LOST}),
    ("DECIMAL(9,2)", "decimal(9,3)", same("1.005")),
    ("DATETIME", "string", same("1700000000", "'2020-01-02T03:04+02:00'")),
    ("TEXT", "binary", {"CAST(x'FF' AS TEXT)": b"\xff"}),
    ("", "bigint", same("1") | {"2.5": LOST, "x'31'": LOST}),
]
PARTICULAR = {"postgres": POSTGRES, "mariadb": MYSQL, "mysql": MYSQL, "sqlite": SQLITE}


def test_column_types_keep_a_value_exactly_or_reject_it(agent, product):
    columns = EVERYWHERE + PARTICULAR[product.kind]
    asked, rows = limits.create(product, columns)
    types = [kind.replace("timestamp(3)", "timestamp") for kind in asked]
    keys = {"column_types": {f"C{i}": kind for i, kind in enumerate(asked) if i}, "unrepresentable": "set-null"}
    lost = {f"c{i}": list(values.values()).count(LOST) for i, (_, _, values) in enumerate(columns, 1)}
    cases = [(route, name) for route in product.routes for name in FORMATS]
    result = agent.run(*(job(product.routes[route], f"{route}-{name}", name, **keys) for route, name in cases))
    for route, name in cases:
        folder = agent.folder / f"{route}-{name}"
        found = differences(types, rows_in(folder, name), rows)
        assert [(*columns[i - 1][:2], *values) for i, *values in found] == [], (route, name)
        assert name != "parquet" or parquet_types(folder) == types
    for report in result.reports:
        assert report["nulled"] == {column: count for column, count in lost.items() if count}


def test_a_wrong_column_or_value_is_named(agent, mariadb):
    mariadb.execute("CREATE TABLE t (id INT PRIMARY KEY, level TINYINT(1))", "INSERT INTO t VALUES (6, 1), (7, 2)")
    keys = [{"column_types": {"levle": "int"}}, {"column_types": {"level": "boolean"}}, {"types": "compatible"}]
    reports = agent.run(*(job(mariadb.source, f"out{i}", **each) for i, each in enumerate(keys)), expect=1).reports
    errors = {report["job"]: report["error"] for report in reports}
    assert "did you mean 'level'" in errors.pop("job0")
    for error in errors.values():
        assert "table 't': column 'level', row with id = 7: '2' cannot be kept as boolean" in error


def test_conversions_hold_across_batches(agent, postgres):
    query = """SELECT n, nullif(n % 7, 0)::smallint, (CASE WHEN n % 5 = 0 THEN 'NaN' ELSE n / 4.0 END)::numeric(9,2),
        n::text AS s, DATE '1970-01-01' + n FROM generate_series(1, 10000) AS n"""
    agent.run(job(postgres.source, "out", query=query, types="sqoop"))
    expected = [(n, n % 7 or None, f"{n / 4:.2f}" if n % 5 else "NaN", str(n), n * DAY) for n in range(1, 10001)]
    assert rows_in(agent.folder / "out", "parquet") == expected


# The declaration, a literal, and the type and value under `sqoop`; then under `compatible`, if they differ.
SQOOP_POSTGRES = [
    ("smallint", "-5", ("int", -5)),
    ("numeric(10,2)", "12.5", ("string", "12.50")),
    ("money", "1234.5", ("double", 1234.5), ("decimal(19,2)", Decimal("1234.50"))),
    ("date", "'2020-01-02'", ("bigint", 1577923200000)),
    ("time(0)", "'03:04:05'", ("bigint", 11045000)),
    ("time", "'03:04:05'", ("bigint", 11045000), ("string", "03:04:05")),
    ("timestamptz(3)", "'2020-01-02 04:04:05.678+01'", ("bigint", 1577934245678)),
    ("timestamp", "'2020-01-02 03:04:05.678901'", ("bigint", LOST), ("timestamp", "2020-01-02 03:04:05.678901")),
]
SQOOP_MARIADB = [
    ("TINYINT", "-5", ("int", -5)),
    ("YEAR", "2155", ("int", 2155)),
    ("BIT(8)", "5", ("boolean", LOST), ("bigint", 5)),
    ("INT UNSIGNED", "4000000000", ("bigint", 4000000000)),
    ("BIGINT UNSIGNED", "7", ("bigint", 7), ("decimal(20,0)", 7)),
    ("DECIMAL(10,2)", "-0.05", ("string", "-0.05")),
    ("FLOAT", "1.5", ("float", 1.5)),
    ("TIME", "'25:00:00'", ("bigint", 90000000)),
    ("DATETIME(3)", "'1960-06-01 00:00:00'", ("bigint", -302486400000)),
]


@pytest.mark.parametrize("rules", ["sqoop", "compatible"])
@pytest.mark.parametrize(("kind", "cases"), [("postgres", SQOOP_POSTGRES), ("mariadb", SQOOP_MARIADB)], ids=["p", "m"])
def test_sqoops_types(agent, request, kind, cases, rules):
    database = request.getfixturevalue(kind)
    outcomes = [case[2 if rules == "sqoop" else -1] for case in cases]
    columns = [(case[0], read_as, {case[1]: value}) for case, (read_as, value) in zip(cases, outcomes, strict=True)]
    types, rows = limits.create(database, columns)
    keys = {"types": rules, "unrepresentable": "set-null"}
    runs = [(route, name) for route in database.routes for name in ("avro", "parquet")]
    agent.run(*(job(database.routes[r], f"{r}-{name}", name, **keys) for r, name in runs), env={"TZ": "Asia/Tokyo"})
    for route, name in runs:
        assert parquet_types(agent.folder / f"{route}-parquet") == types, route
        assert differences(types, rows_in(agent.folder / f"{route}-{name}", name), rows) == [], (route, name)


def test_text_and_hive_under_sqoops_types(agent, mariadb, hdfs, hive4):
    mariadb.execute(
        "CREATE TABLE t (flag BOOLEAN, price DECIMAL(4,2), day DATE, n SMALLINT)",
        "INSERT INTO t VALUES (1, 1.5, '2020-01-02', 3)",
    )
    agent.site(filesystem=hdfs.settings, hive=hive4.settings)
    to_hive = [
        job(
            mariadb.source,
            hdfs.path(name),
            types=name,
            hive_table=f"{hive4.database}.{name}",
            column_types={"n": "bigint"},
        )
        for name in ("compatible", "sqoop")
    ]
    agent.run(job(mariadb.source, hdfs.path("text"), "text", types="sqoop"), *to_hive)
    assert hdfs.read("text/part-m-00000") == b"true,1.50,2020-01-02,3\n"
    expected = {
        "compatible": ["tinyint", "decimal(4,2)", "date", "bigint"],
        "sqoop": ["boolean", "string", "bigint", "bigint"],
    }
    for name, types in expected.items():
        assert [row[1] for row in hive4.query(f"DESCRIBE {hive4.database}.{name}")] == types
    assert hive4.query(f"SELECT * FROM {hive4.database}.sqoop") == [(True, "1.50", 1577923200000, 3)]
