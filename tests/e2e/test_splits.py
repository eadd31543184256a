"""Every row arrives once, in files of nearly equal size, whatever the key and the query."""

import itertools
import shutil
import uuid
from collections import Counter
from dataclasses import dataclass

import pyarrow.parquet
import pytest

from support.databases import MYSQL, on_every_server
from support.readers import data_files


@dataclass
class Copy:
    sizes: list
    ids: list
    columns: list
    notes: str


def copy_all(agent, database, jobs):
    """Runs the jobs in one call. The first column of each must tell its rows apart."""
    folder = agent.folder / uuid.uuid4().hex
    common = {"source": database.source, "format": "parquet", "mappers": 4}
    result = agent.run(*({**common, "target-dir": str(folder / str(i)), **job} for i, job in enumerate(jobs)))
    copies = []
    for i, report in enumerate(result.reports):
        tables = [pyarrow.parquet.read_table(path) for path in data_files(folder / str(i))]
        ids = [value for table in tables for value in table.column(0).to_pylist()]
        notes = " ".join(report.get("notes", []))
        copies.append(Copy([table.num_rows for table in tables], ids, tables[0].column_names, notes))
    return copies


def expect_even(agent, database, jobs, ids, tolerance=1.25):
    for job, copy in zip(jobs, copy_all(agent, database, jobs), strict=True):
        assert sorted(copy.ids) == list(ids), job
        assert len(copy.sizes) == job.get("mappers", 4), (job, copy.sizes, copy.notes)
        assert max(copy.sizes) <= tolerance * len(ids) / len(copy.sizes) + 1, (job, copy.sizes)


def fill(database, name, columns, values, count):
    database.execute(
        f"CREATE TABLE {name} ({columns})", f"INSERT INTO {name} SELECT {values} FROM {database.series(count)}"
    )


def test_small_tables_give_a_file_per_mapper(agent, database):
    counts = {"empty": 0, "one": 1, "three": 3, "five": 5, "hundred": 100}
    for name, count in counts.items():
        fill(database, name, "id INT PRIMARY KEY", "n", 100)
        database.execute(f"DELETE FROM {name} WHERE id > {count}")
    database.execute(
        "CREATE TABLE nulls (id INT, k INT UNIQUE)", "INSERT INTO nulls VALUES (1, 1), (2, 2), (3, 3), (4, NULL)"
    )
    jobs = [{"table": name} for name in counts] + [{"table": "nulls", "split-by": "k", "mappers": m} for m in (2, 4)]
    copies = copy_all(agent, database, jobs)
    assert [sorted(copy.sizes) for copy in copies] == [[0], [1], [1] * 3, [1, 1, 1, 2], [25] * 4, [2, 2], [1] * 4]
    assert [sorted(copy.ids) for copy in copies] == [list(range(1, n + 1)) for n in [*counts.values(), 4, 4]]


def test_every_count_of_mappers(agent, mariadb):
    fill(mariadb, "t", "id BIGINT PRIMARY KEY", "n", 101)
    expect_even(agent, mariadb, [{"table": "t", "mappers": m} for m in range(1, 17)], range(1, 102), 1)


KEYS = {
    "postgres": {
        "bigint": "(n - 200) * 40000000000000000",
        "numeric": "n / 7.0",
        "real": "CASE WHEN n < 20 THEN 'NaN' ELSE n / 7.0 END",
        "date": "DATE '2020-01-01' + n",
        "timestamptz": "to_timestamp(n / 1e5)",
        "interval": "n * INTERVAL '1 hour'",
        'text COLLATE "und-x-icu"': "chr(65 + n % 2 * 32 + n % 26) || '''\\é?' || n",
        "char(8)": "n",
        "uuid": "md5(n::text)::uuid",
        "bytea": "int8send(n)",
        "int[]": "ARRAY[n % 3, n]",
    },
    "mariadb": {
        "BIGINT UNSIGNED": "18446744073709551615 - n",
        "DECIMAL(30, 20)": "1 + n * 0.00000000000000000001",
        "FLOAT": "1 + n / 1e6",
        "DATE": "DATE '2020-01-01' + INTERVAL n DAY",
        "DATETIME(6)": "TIMESTAMP '2020-01-01 00:00:00' + INTERVAL n MICROSECOND",
        "TIME": "SEC_TO_TIME((n - 200) * 1000)",
        "VARCHAR(20) CHARSET latin1": "CONCAT(ELT(1 + n % 4, 'a', 'B', 'Å', 'ü'), '''\\\\?', n)",
        "VARCHAR(20) COLLATE utf8mb4_bin": "CONCAT(ELT(1 + n % 4, 'a', 'B', '😀', 'ü'), n)",
        "BINARY(16)": "UNHEX(LEFT(SHA2(n, 256), 32))",
        "BIT(10)": "n",
        "UUID": "CONCAT(LEFT(MD5(n), 8), '-0000-4000-8000-', RIGHT(MD5(n), 12))",
    },
    "sqlite": {
        "REAL": "n / 7.0",
        "TEXT COLLATE NOCASE": "char(65 + n % 2 * 32 + n % 26) || '''é?' || n",
        "BLOB": "CASE n % 3 WHEN 0 THEN n WHEN 1 THEN 'x' || n ELSE CAST(n AS BLOB) END",
    },
}
KEYS["mysql"] = {
    **{kind: value for kind, value in KEYS["mariadb"].items() if kind != "UUID"},
    "VARCHAR(20)": KEYS["mariadb"]["VARCHAR(20) COLLATE utf8mb4_bin"],
    "TIMESTAMP(3) NULL": "TIMESTAMP '2020-01-01 00:00:00' + INTERVAL n * 1000 MICROSECOND",
    "YEAR": "1901 + n % 200",
    "DOUBLE": "n * 1e300 / 7",
}


@on_every_server
def test_keys_of_any_type_with_nulls(agent, database):
    keys = KEYS[database.kind]
    columns = ", ".join(f"k{i} {kind}" for i, kind in enumerate(keys))
    values = ", ".join(f"CASE WHEN n % 10 > 0 THEN {value} END" for value in keys.values())
    fill(database, "t", f"id INT, {columns}", f"n, {values}", 400)
    splits = [f"k{i}" for i in range(len(keys))] + ["ID", "t.id", "id % 8 -- eight values"]
    expect_even(agent, database, [{"table": "t", "columns": ["id"], "split-by": key} for key in splits], range(1, 401))


@pytest.mark.parametrize("database", ["mariadb", MYSQL], indirect=True)
def test_keys_that_sort_otherwise_than_they_compare(agent, database):
    database.execute("SET sql_mode = ''")
    day = "ELT(1 + n % 6, '0000-00-00', '2020-00-15', '2020-01-00', '2020-01-02', '2021-01-01', '2022-01-01')"
    document = """ELT(1 + n % 6, NULL, 'null', '[1]', '"a"', n, '{"a": 1}')"""
    columns = "id INT, e ENUM('z', 'a', 'y', 'b'), d DATE NOT NULL, j JSON, s SET('z', 'a', 'y'), t TINYINT(1)"
    fill(database, "t", columns, f"n, 1 + n % 4, {day}, {document}, n % 8, n", 120)
    keys = [*"edjst", "JSON_EXTRACT(j, '$.a')", "IF(id % 2, id, CONCAT('x', id))", "1 / (id % 5)"]
    sources = [database.source, database.odbc_source][: 1 if database.kind == "mysql" else 2]
    jobs = [{"source": source, "table": "t", "columns": ["id"], "split-by": key} for source in sources for key in keys]
    for job, copy in zip(jobs, copy_all(agent, database, jobs), strict=True):
        assert sorted(copy.ids) == list(range(1, 121)), job


def test_keys_that_read_the_clock_are_not_used(agent, postgres):
    """Each mapper has its own time, so a row would move between the ranges."""
    fill(postgres, "t", "id INT, at timestamptz", "n, to_timestamp(n / 1e6)", 100)
    aged = "SELECT id, CURRENT_TIMESTAMP - at AS waited FROM t WHERE at < now()"
    jobs = [
        {"table": "t", "split-by": "now() - at"},
        {"query": aged, "split-by": "waited"},
        {"query": f"SELECT * FROM ({aged}) q", "split-by": "q.waited"},
        {"query": aged, "split-by": "id"},
    ]
    copies = copy_all(agent, postgres, jobs)
    assert [sorted(copy.ids) for copy in copies] == [list(range(1, 101))] * 4
    assert [len(copy.sizes) for copy in copies] == [1, 1, 1, 4]


@on_every_server
def test_a_view_that_may_give_other_rows_each_time_is_not_divided(agent, database):
    fill(database, "t", "id INT PRIMARY KEY", "n", 200)
    chance = "rand()" if database.kind in ("mariadb", "mysql") else "random()"
    database.execute(
        f"CREATE VIEW drawn AS SELECT id FROM t ORDER BY {chance} LIMIT 100",
        "CREATE VIEW above AS SELECT id FROM drawn",
        "CREATE VIEW steady AS SELECT id FROM t WHERE id <= 100",
    )
    jobs = [{"table": name, "split-by": "id"} for name in ("drawn", "above", "steady")]
    copies = copy_all(agent, database, [*jobs, {"query": "SELECT id FROM t WHERE id IN (SELECT id FROM above)"}])
    assert [copy.sizes for copy in copies] == [[100], [100], [25] * 4, [100]]
    assert "the view 'drawn' may give other rows" in copies[1].notes


def test_default_keys_and_boundaries(agent, database):
    fill(database, "pair", "id INT, a INT NOT NULL, b INT NOT NULL, PRIMARY KEY (a, b)", "n, n % 2, n", 200)
    database.execute("CREATE VIEW seen AS SELECT id FROM pair")
    by_id = {"table": "pair", "split-by": "id"}
    even = [
        {"table": "pair"},
        {"table": "seen", "split-by": "id"},
        {"query": "SELECT id FROM pair p WHERE $CONDITIONS"},
        {**by_id, "boundary-query": "SELECT MIN(id), MAX(id) FROM pair;"},
        {**by_id, "boundary-query": "SELECT NULL, NULL"},
    ]
    expect_even(agent, database, even, range(1, 201), 1)
    view, narrow = copy_all(agent, database, [{"table": "seen"}, {**by_id, "boundary-query": "SELECT 51, 90"}])
    assert (view.sizes, "one mapper" in view.notes) == ([200], True)
    assert sorted(narrow.ids) == list(range(1, 201))
    # MariaDB's ODBC driver holds a whole result, so its ranges must be measured.
    must_measure = database.kind == "mariadb" and database.source == database.odbc_source
    assert narrow.sizes == ([50] * 4 if must_measure else [60, 10, 10, 120])


@on_every_server
def test_queries_neither_repeat_nor_lose_rows(agent, database):
    fill(database, "t", "id INT PRIMARY KEY, g INT", "n, n % 20", 200)
    cases = [
        (4, "id", "SELECT id FROM t WHERE id < 50 OR id > 150 AND $CONDITIONS ; -- it's done"),
        (4, "g", "SELECT id, '$CONDITIONS' AS s /* $CONDITIONS */ FROM t WHERE $CONDITIONS OR id = 1 ORDER BY id"),
        (4, "b.g", "SELECT a.id FROM t a LEFT JOIN t b ON b.id = a.id + 10 WHERE $CONDITIONS"),
        (4, "id", "SELECT a.id FROM t a JOIN t b ON b.id = a.g"),
        (4, "t.g", "SELECT SUM(id) AS total, g FROM t WHERE $CONDITIONS GROUP BY g"),
        (4, "g", "SELECT DISTINCT g FROM t WHERE $CONDITIONS"),
        (4, "id", "SELECT COALESCE(SUM(id) OVER (ORDER BY id), 0) AS running, id FROM t WHERE $CONDITIONS"),
        (4, "id", "SELECT id FROM t WHERE $CONDITIONS UNION ALL SELECT g FROM t"),
        (4, "id", "WITH w AS (SELECT id FROM t WHERE $CONDITIONS) SELECT id FROM w"),
        (1, "id", "SELECT DISTINCT g FROM t WHERE $CONDITIONS"),
        (1, "id", "SELECT SUM(id) AS total FROM t WHERE $CONDITIONS"),
        (1, "id", "SELECT id FROM t WHERE $CONDITIONS ORDER BY id LIMIT 30"),
        (1, "id", "SELECT ROW_NUMBER() OVER (ORDER BY g) AS place, id FROM t WHERE $CONDITIONS"),
    ]
    copies = copy_all(agent, database, [{"query": query, "split-by": key} for _, key, query in cases])
    for (files, _, query), copy in zip(cases, copies, strict=True):
        expected = database.query(query.replace("$CONDITIONS", "1 = 1").partition(";")[0])
        assert Counter(map(int, copy.ids)) == Counter(int(row[0]) for row in expected), query
        assert (len(copy.sizes), "one mapper" in copy.notes) == (files, files == 1), query


def test_columns_and_where_narrow_tables_and_queries(agent, database):
    fill(database, "Things", "g INT, id INT PRIMARY KEY, hidden INT", "n % 2, n, n", 200)
    narrow = {"columns": ["ID", "g"], "where": "id <= 20 OR id <= 40 -- few\n;"}
    query = {"query": "SELECT g, id FROM Things WHERE $CONDITIONS", **narrow}
    jobs = [{"table": "THINGS", **narrow}, query, {**query, "split-by": "id"}, {**query, "split-by": "hidden"}]
    for copy in copy_all(agent, database, jobs):
        assert (copy.columns, sorted(copy.ids)) == (["id", "g"], list(range(1, 41)))


def test_wrong_names_point_to_the_right_one(agent, database):
    database.execute("CREATE TABLE orders (amount INT)")
    cases = [
        ({"table": "ordres"}, "did you mean 'orders'"),
        ({"table": "orders; DROP TABLE orders"}, "does not exist"),
        ({"table": "orders", "columns": ["amuont"]}, "did you mean 'amount'"),
        ({"table": "orders", "split-by": "amuont"}, "did you mean 'amount'"),
        ({"query": "SELECT amount FROM orders", "split-by": "amuont"}, "did you mean 'amount'"),
    ]
    jobs = [{"source": database.source, "target-dir": f"out{i}", **job} for i, (job, _) in enumerate(cases)]
    for report, (_, message) in zip(agent.run(*jobs, expect=1).reports, cases, strict=True):
        assert message in report["error"]
    assert database.query("SELECT COUNT(*) FROM orders") == [(0,)]


@pytest.mark.parametrize("database", ["postgres", "mariadb", MYSQL, "sqlite"], indirect=True)
def test_large_tables_with_skewed_keys(agent, database):
    """Large enough for each way of planning that reads only a part, or trusts the server's guess."""
    count = 230_000
    skewed = f"CASE WHEN n % 100 = 0 THEN n * 100 + {count} ELSE n END"
    pad = ", pad CHAR(200) DEFAULT ''" if database.kind == "postgres" else ""
    fill(database, "t", f"id INTEGER PRIMARY KEY, k BIGINT{pad}", f"n, {skewed}", count)
    database.execute(
        "CREATE INDEX by_k ON t (k)",
        "CREATE VIEW v AS SELECT id, k FROM t",
        "ANALYZE TABLE t" if database.kind in ("mariadb", "mysql") else "ANALYZE t",
    )
    base = {"table": "t", "columns": ["id"]}
    shapes = [base, {**base, "split-by": "k"}]
    if database.kind == "mariadb":
        shapes += [{**shape, "source": database.odbc_source} for shape in shapes]
    joined = {"query": "SELECT a.id FROM t a JOIN t b ON b.id = a.id", "split-by": "b.k"}
    others = [{**base, "split-by": "-k"}, {**base, "table": "v", "split-by": "k"}, joined]
    expect_even(agent, database, shapes + others, range(1, count + 1))
    expect_even(agent, database, [{**shape, "where": "id > 150000"} for shape in shapes], range(150_001, count + 1))
    misjudged = {**base, "table": "v", "split-by": "k", "where": "id + 0 < 200"}
    expect_even(agent, database, [misjudged], range(1, 200))


def test_files_roll_over_at_a_gigabyte(agent, postgres):
    query = "SELECT n, repeat('x', 50000) AS pad FROM generate_series(1, 21000) n"
    target = agent.folder / "out"
    try:
        _, memory = agent.run_measured({"source": postgres.source, "query": query, "target-dir": str(target)})
        sizes = [path.stat().st_size for path in data_files(target)]
        numbers = []
        for path in data_files(target):
            with path.open("rb", buffering=1 << 20) as lines:
                numbers += [int(line[:-50002]) for line in lines]
    finally:
        shutil.rmtree(target, ignore_errors=True)
    assert len(sizes) == 2
    assert 1e9 <= sizes[0] < 1.02e9
    assert numbers == list(range(1, 21_001))
    assert memory < 128


def test_postgres_tables_of_every_kind(agent, postgres):
    fill(postgres, "plain", "id INT", "n", 60_000)
    postgres.execute(
        "DELETE FROM plain WHERE id > 20000",
        "CREATE TABLE parted (id INT) PARTITION BY RANGE (id)",
        *(
            f"CREATE TABLE p{a} PARTITION OF parted FOR VALUES FROM ({a}) TO ({b})"
            for a, b in itertools.pairwise([0, 9, 4000, 30000])
        ),
        "INSERT INTO parted SELECT * FROM plain",
        "CREATE TABLE parent (id INT PRIMARY KEY)",
        "CREATE TABLE heir () INHERITS (parent)",
        "INSERT INTO heir SELECT * FROM plain",
        'CREATE SCHEMA "Odd.One"',
        'CREATE MATERIALIZED VIEW "Odd.One"."a ""b""" AS SELECT * FROM plain',
    )
    tables = ["plain", "public.parted", "parent", '"odd.one"."A ""b"""']
    expect_even(agent, postgres, [{"table": table} for table in tables], range(1, 20_001))
