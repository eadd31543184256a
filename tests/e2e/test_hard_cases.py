"""Values that no type holds, and that servers or drivers would quietly change: each is refused, or counted."""

import pytest

from support import limits
from support.typed import job, rows_in

# The declaration, a literal, and how the message shows it.
POSTGRES = [
    ("numeric(38,2)", "'NaN'", "NaN"),
    ("date", "'infinity'", "infinity"),
    ("date", "'10000-01-01'", "10000-01-01"),
    ("timestamp", "'0001-12-31 23:59:59 BC'", "0001-12-31 23:59:59 BC"),
    ("timestamptz", "'-infinity'", "-infinity"),
    ("timestamptz", "'9999-12-31 23:00-02'", "10000-01-01 01:00:00"),
]
MYSQL = [
    ("DATETIME", "'0000-00-00'", "0000-00-00 00:00:00"),
    ("DATETIME(6)", "'2025-00-15'", "2025-00-15 00:00:00"),
    ("TIMESTAMP NULL", "0", "0000-00-00 00:00:00"),
    ("DATE", "'0000-01-01'", "0000-01-01"),
    ("DATE", "'2025-02-00'", "2025-02-00"),
    ("VARCHAR(9) CHARSET cp1250", "x'3f81'", r"not cp1250: ?\201"),
    ("TEXT CHARSET sjis", "x'8540'", r"not sjis: \205@"),
    ("CHAR(1) CHARSET tis620", "x'db'", r"not tis620: \333"),
    ("TEXT CHARSET ucs2", "x'd800'", r"\355\240\200"),
]
SQLITE = [
    ("INTEGER", "'abc'", "abc"),
    ("INTEGER", "9223372036854775808", "9.223372036854776E18"),
    ("BOOLEAN", "2", "2"),
    ("DECIMAL(9,2)", "1.005", "1.005"),
    ("DATE", "2460000.5", "2460000.5"),
    ("DATETIME", "'2020-01-02 03:04:05.0000001'", "2020-01-02 03:04:05.0000001"),
    ("TEXT", "CAST(x'FF' AS TEXT)", r"\377"),
]
CASES = {
    "postgres": POSTGRES,
    "mariadb": [*MYSQL, ("VARCHAR(9) CHARSET ascii", "x'4180'", r"A\200")],
    "mysql": MYSQL,
    "sqlite": SQLITE,
}


@pytest.fixture(params=["mariadb", pytest.param("mysql", marks=pytest.mark.mysql)])
def family(request):
    return request.getfixturevalue(request.param)


def test_each_is_refused_by_name_or_counted(agent, product):
    cases = CASES[product.kind]
    _, nulls = limits.create(product, [(declared, "", {literal: None}) for declared, literal, _ in cases])
    for route, source in product.routes.items():
        jobs = [job(source, f"{route}{i}", columns=["id", f"c{i}"]) for i in range(1, len(cases) + 1)]
        reports = {report["job"]: report for report in agent.run(*jobs, expect=1).reports}
        for i, (declared, _, shown) in enumerate(cases):
            error = reports[f"job{i}"].get("error", "")
            assert f"table 't': column 'c{i + 1}', row with id = 0: '{shown}" in error, (route, declared)
        assert not list(agent.folder.glob(f"{route}?/part*"))

        report = agent.run(job(source, route, unrepresentable="set-null")).report
        assert report["nulled"] == {f"c{i + 1}": 1 for i in range(len(cases))}
        assert rows_in(agent.folder / route, "parquet") == list(map(tuple, nulls))


def test_checking_a_character_set_leaves_a_query_its_meaning(agent, family):
    family.execute(
        "CREATE TABLE t (id INT PRIMARY KEY, s VARCHAR(9) CHARSET cp1250, f FLOAT, b BIT(8))",
        "INSERT INTO t VALUES (1, 'ž', 16777215, 200), (2, 'a?', 0, 1), (3, x'81', 0, 2)",
    )
    queries = {
        "SELECT s, id FROM t ORDER BY id DESC": [(None, 3), ("a?", 2), ("ž", 1)],
        "SELECT s, s FROM t ORDER BY id DESC LIMIT 2 -- two": [(None, None), ("a?", "a?")],
        "SELECT /*!40001 SQL_NO_CACHE */ s FROM t WHERE id = 3": [(None,)],
        "select distinct sql_buffer_result concat(s, 'é') FROM t WHERE id > 1 ORDER BY 1": [(None,), ("a?é",)],
        "WITH x AS (SELECT * FROM t) SELECT s, f, b FROM x WHERE id = 1": [("ž", 16777215, 200)],
        "(SELECT s FROM t WHERE id = 3) UNION ALL (SELECT s FROM t WHERE id = 1)": [(None,), ("ž",)],
        "(SELECT s FROM t WHERE id = 3)": [(None,)],
        "SELECT s FROM t WHERE id = 3 LOCK IN SHARE MODE": [(None,)],
        "SELECT MAX(s), COUNT(*) FROM t WHERE id = 3": [(None, 1)],
    }
    for route, source in family.routes.items():
        agent.run(*(job(source, f"{route}{i}", query=q, unrepresentable="set-null") for i, q in enumerate(queries)))
        for i, (query, rows) in enumerate(queries.items()):
            found = rows_in(agent.folder / f"{route}{i}", "parquet")
            assert sorted(found, key=str) == sorted(rows, key=str), (route, query)
            assert "DESC" not in query or found == rows, (route, query)


def test_computed_bits_are_numbers_in_the_querys_order(agent, family):
    family.execute("CREATE TABLE t (b BIT(8), s CHAR(1) CHARSET cp1250)", "INSERT INTO t VALUES (49, 'a'), (200, 'ž')")
    query = "SELECT COALESCE(b), (SELECT b FROM t WHERE s = 'a'), s FROM t ORDER BY b DESC"
    for route, source in family.routes.items():
        agent.run(job(source, route, query=query))
        assert rows_in(agent.folder / route, "parquet") == [(200, 49, "ž"), (49, 49, "a")], route
