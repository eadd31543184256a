"""`partition` and `partition-by`: folders, their values, and Hive's knowledge of them."""

import json
import shutil
import threading
from datetime import date
from urllib.parse import unquote

import jsonschema
import pyarrow.parquet as pq
import pytest

from support.databases import on_every_server
from support.program import ROOT
from support.proxy import Request, remote_exception

REPLACE, APPEND = {"delete-target": True}, {"append": True}
AWKWARD = [
    *("a", "A", "a ", " a", "007", "7", ".", "..", "a/b", "k=v", "100%", "%41", "it's", '"q"', "${env:HOME}"),
    *("é日本", "a\\b", "a:b", "*", "[x]", "{a,b}", "a+b", "a\nb", "a;b --", "null", "_x"),
]


def data_files(root):
    paths = (path.relative_to(root) for path in root.rglob("part-*"))
    return sorted(str(path) for path in paths if path.parts[0] != ".agent")


def rows_in(root):
    """Each row of the Parquet files, followed by the values of its folders."""
    rows = []
    for name in data_files(root):
        values = [unquote(level.partition("=")[2]) for level in name.split("/")[:-1]]
        rows += [(*row.values(), *values) for row in pq.ParquetFile(root / name).read().to_pylist()]
    return sorted(rows)


def cat(agent, target):
    return sorted(tuple(row.values()) for row in agent("cat", "--json", target).reports)


@pytest.fixture
def job(sqlite, tmp_path):
    """Makes jobs that read rows 1 to 4, whose `k` is "b", "a", "b", "c"."""
    sqlite.execute("CREATE TABLE t (id INTEGER PRIMARY KEY, k TEXT)")
    sqlite.insert("t", [(1, "b"), (2, "a"), (3, "b"), (4, "c")])
    usual = {"source": sqlite.source, "table": "t", "target-dir": str(tmp_path / "out"), "format": "parquet"}
    return lambda **keys: {key: value for key, value in {**usual, "mappers": 1, **keys}.items() if value is not None}


def by(*columns):
    return {"partition-by": list(columns)}


@on_every_server
def test_any_value_stays_text_with_a_file_for_each_mapper(agent, database, tmp_path):
    database.execute("CREATE TABLE t (id INTEGER PRIMARY KEY, k VARCHAR(20), n INTEGER, f FLOAT)")
    rows = [(i, AWKWARD[i % len(AWKWARD)], -(i // 100 % 2), 0.5) for i in range(400)]
    database.insert("t", rows)
    usual = {"source": database.source, "format": "parquet", "mappers": 2, **by("K", "n")}
    reads = {
        "table": {"table": "t"},
        "divided": {"query": "SELECT * FROM t WHERE $CONDITIONS ORDER BY id", "split-by": "id"},
        "whole": {"query": "SELECT * FROM t ORDER BY id LIMIT 1000", "mappers": 1},
    }
    agent.run(*({**usual, **read, "target-dir": str(tmp_path / name)} for name, read in reads.items()))
    for name, read in reads.items():
        assert rows_in(tmp_path / name) == [(i, f, k, str(n)) for i, k, n, f in rows]
        files = data_files(tmp_path / name)
        assert {"k=a%2Fb/n=-1/part-m-00000.parquet", "k=$%7Benv%3AHOME}/n=0/part-m-00000.parquet"} <= set(files)
        assert max(int(file[-13:-8]) for file in files) < read.get("mappers", 2)
    assert cat(agent, tmp_path / "table") == [(i, f, k, n) for i, k, n, f in rows]
    agent("verify", "--source", "job0.yaml", "job1.yaml")


def test_mariadb_keeps_the_order_where_the_select_is_wrapped(agent, mariadb, tmp_path):
    mariadb.execute("CREATE TABLE t (id INTEGER, `offset` ENUM('x', 'y'), f FLOAT)")
    mariadb.insert("t", [(i, "xy"[i % 2], 0.1) for i in range(6)])
    query = {"query": "SELECT * FROM t ORDER BY id LIMIT 6", "mappers": 1}
    agent.run({"source": mariadb.source, **query, "target-dir": str(tmp_path / "out"), **by("offset")})
    assert data_files(tmp_path / "out") == ["offset=x/part-m-00000", "offset=y/part-m-00000"]


@pytest.mark.parametrize("file_format", ["text", "avro", "parquet"])
def test_keys_keep_their_types_over_many_batches(agent, postgres, tmp_path, file_format):
    postgres.execute(
        "CREATE TABLE t AS SELECT DATE '2026-01-01' + n / 9000 AS \"Day\", n, n > 100 AS late,"
        " 7::numeric(30) AS wide, NULLIF(n % 3, 0)::text AS s FROM generate_series(1, 12000) n"
    )
    out = tmp_path / "out"
    usual = {"source": postgres.source, "table": "t", "target-dir": str(out), "format": file_format, "mappers": 1}
    agent.run({**usual, "partition": {"Site": "01"}, **by("day", "late", "wide")})
    assert [name.rpartition("/")[0] for name in data_files(out)] == [
        f"site=01/day=2026-01-0{day}/late={late}/wide=7" for day, late in [(1, "false"), (1, "true"), (2, "true")]
    ]
    types = [(row["column"], row["type"]) for row in agent("cat", "--schema", "--json", out).reports]
    assert types[2:] == [("site", "string"), ("day", "date"), ("late", "boolean"), ("wide", "decimal(30,0)")]
    record = json.loads((out / ".agent/1/record.json").read_text())
    jsonschema.validate(record, json.loads((ROOT / "schemas/record.schema.json").read_text()))
    agent("verify", "--source", "job.yaml")
    postgres.execute('UPDATE t SET "Day" = "Day" + 1 WHERE n = 5')
    assert "column 'Day' differs" in agent("verify", "--source", "--json", "job.yaml", expect=1).error


def test_refusals_name_the_cause_and_write_nothing(agent, postgres, tmp_path):
    postgres.execute(
        "CREATE TABLE t AS SELECT n AS id, NULLIF(n, 1) - 2 AS unknown, '' AS empty, repeat('/', 90) AS long,"
        " '__HIVE_DEFAULT_PARTITION__' AS word, 1.5::float AS f, now() AS at, 1 AS _x FROM generate_series(2, 1, -1) n"
    )
    cases = [
        (by("unknown"), "table 't': column 'unknown': NULL cannot"),
        (by("empty"), "table 't': column 'empty': an empty string"),
        (by("long"), "table 't': column 'long': a value of 90 bytes"),
        (by("word"), "table 't': column 'word': Hive's own word"),
        (by("f"), "column 'f' is double"),
        (by("at"), "column 'at' is timestamp"),
        (by("_x"), "must start with a letter"),
        (by("wrod"), "has no column 'wrod'"),
        (by("id", "ID"), "given twice"),
        ({**by("id"), "columns": ["id"]}, "leaves no column"),
        ({"partition": {"ID": "1"}}, "collides with column 'id'"),
    ]
    usual = {"source": postgres.source, "table": "t", "mappers": 1}
    jobs = [{**usual, **keys, "target-dir": str(tmp_path / f"out/{i}")} for i, (keys, _) in enumerate(cases)]
    for report, (_, message) in zip(agent.run(*jobs, expect=1).reports, cases, strict=True):
        assert message in report["error"]
        assert "\nhint: " in report["error"]
    assert not list(tmp_path.glob("out/*"))
    for partition in ({"a/b": "1"}, {"dt": ""}, {"dt": "x" * 253}):
        assert "job.yaml:" in agent.run({**jobs[0], "partition": partition}, expect=2).stderr


def test_one_partition_is_made_replaced_and_added_to_alone(agent, job, tmp_path):
    out = tmp_path / "out"

    def day(value, where, **keys):
        return job(partition={"dt": value}, columns=["id"], where=where, **keys)

    agent.run(day("1", "id <= 2", mappers=2, **REPLACE), day("10", "id = 3", **REPLACE), day("2", "id = 0"))
    assert "dt=1' already exists" in agent.run(day("1", "id = 4"), expect=1).error
    twice = agent.run(day("10", "id = 4", **APPEND), day("2", "id = 0", **REPLACE), day("10", "1", **REPLACE), expect=1)
    assert ["would delete the rows" in (report.get("error") or "") for report in twice.reports] == [False, False, True]
    agent.run(day("1", "id = 1", **REPLACE))
    assert rows_in(out) == cat(agent, out) == [(1, "1"), (3, "10"), (4, "10")]
    assert (out / "dt=2/part-m-00000.parquet").exists()
    assert agent("verify", "--source", "--json", "job.yaml").report["rows"] == 3

    others = [job(**APPEND), job(**APPEND, **by("k")), job(partition={"day": "1"}, **REPLACE)]
    for other in others:
        assert "its partition keys are (dt string)" in agent.run(other, expect=1).error


def test_a_replace_takes_the_whole_target_or_the_fixed_partition(agent, job, tmp_path):
    out = tmp_path / "out"
    agent.run(job(**by("k")), job(**by("k"), **APPEND, where="id = 1"))
    assert data_files(out)[1:3] == ["k=b/part-m-00000.parquet", "k=b/part-m-00001.parquet"]
    agent.run(job(**by("k"), **REPLACE, where="id = 2"))
    assert rows_in(out) == [(2, "a")]
    agent.run(job(**by("k"), **REPLACE, where="id = 0"))
    assert sorted(path.name for path in out.iterdir()) == [".agent", "_SUCCESS"]

    agent.run(*(job(partition={"dt": dt}, **by("k"), **REPLACE, where="id < 3") for dt in "12"))
    agent.run(job(partition={"dt": "1"}, **by("k"), **REPLACE, where="id = 4"))
    assert rows_in(out) == cat(agent, out) == [(1, "2", "b"), (2, "2", "a"), (4, "1", "c")]
    agent("verify", "--source", "job.yaml")

    shutil.rmtree(out / ".agent")
    assert "its partition keys are (dt, k)" in agent.run(job(**by("k"), **APPEND), expect=1).error
    agent.run(job(partition={"dt": "3"}, **by("k"), where="id = 3"))
    assert len(cat(agent, out)) == 4


def test_increments_land_in_the_days_partition_and_a_reload_takes_all(agent, job, sqlite, tmp_path):
    keys = {"incremental": {"mode": "append", "check-column": "id"}, "partition": {"dt": "${DAY}"}, **by("k")}
    agent.run(job(**keys), env={"DAY": "1"})
    sqlite.insert("t", [(5, "b"), (6, "a"), (7, "b")])
    assert agent.run(job(**keys), env={"DAY": "2"}).report["files"] == 2
    assert [row[1] for row in rows_in(tmp_path / "out")] == list("1111222")
    agent("verify", "--source", "job.yaml", env={"DAY": "2"})
    agent("run", "--reload", "job.yaml", env={"DAY": "3"})
    assert [row[1] for row in rows_in(tmp_path / "out")] == list("3333333")


@pytest.mark.parametrize(
    ("operation", "path"),
    [("RENAME", "/t/dt=1"), ("MKDIRS", "/dt=1/k=c"), ("RENAME", "/_SUCCESS-"), ("DELETE", "todo")],
)
def test_the_next_run_finishes_a_killed_one(agent, job, hdfs, proxy, operation, path):
    def day(value, where, **keys):
        return job(partition={"dt": value}, where=where, **by("k"), **{"target-dir": hdfs.path("t")}, **keys)

    def kill(request):
        reply = request.forward() if operation != "DELETE" else None
        if request.operation == operation and path in request.path:
            process.kill()
            return None
        return reply or request.forward()

    agent.run(day("1", "id < 3"))
    proxy.handle = kill
    process = agent.start_run(day("1", "id > 2", **REPLACE))
    agent.wait(process, expect=-9)
    proxy.handle = Request.forward
    assert agent.run(day("2", "id = 1")).report["rows"] == 1
    assert cat(agent, hdfs.url("t")) == [(1, "2", "b"), (3, "1", "b"), (4, "1", "c")]
    agent("verify", "--source", "job.yaml")


def test_a_mapper_closes_files_side_by_side_and_writes_anew_if_one_fails(agent, job, sqlite, hdfs, proxy):
    sqlite.execute("ALTER TABLE t ADD COLUMN bulk TEXT")  # Small files would be held back until the commit.
    sqlite.execute("UPDATE t SET bulk = hex(zeroblob(150000))")
    all_three, checked = threading.Barrier(3, timeout=10), []

    def hold_and_spoil(request):
        reply = request.forward()
        if "-000-" in request.path and b"FileChecksum" in reply.body:
            checked.append(request.path)
            all_three.wait()
            if request.path == min(checked):
                reply.body = reply.body.replace(b'"bytes":"000002000000000000000000', b'"bytes":"' + b"0" * 28)
        return reply

    proxy.handle = hold_and_spoil
    assert agent.run(job(**by("k"), compression="none", **{"target-dir": hdfs.path("t")})).report["files"] == 3
    proxy.handle = Request.forward
    assert len(checked) == 6
    assert [(row[0], row[2]) for row in cat(agent, hdfs.url("t"))] == [(1, "b"), (2, "a"), (3, "b"), (4, "c")]


def partitions(hive, table="t"):
    return sorted(name for (name,) in hive.query(f"SHOW PARTITIONS {hive.database}.{table}"))


@pytest.fixture
def hive_job(agent, job, hdfs, hive):
    agent.site(filesystem=hdfs.settings, hive=hive.settings)
    return lambda **keys: job(**{"target-dir": hdfs.path("t"), "hive-table": f"{hive.database}.t", **keys})


def test_hive_returns_every_value_and_loses_those_replaced(agent, sqlite, hive, hive_job):
    sqlite.execute("CREATE TABLE v (id INTEGER PRIMARY KEY, k TEXT, d DATE, n INTEGER)")
    sqlite.insert("v", [(i, value, "2026-01-02", -5) for i, value in enumerate(AWKWARD)])
    keys = {"table": "v", **by("k", "d", "n"), **REPLACE}
    agent.run(hive_job(**keys))
    rows = [(i, value, date(2026, 1, 2), -5) for i, value in enumerate(AWKWARD)]
    assert sorted(hive.query(f"SELECT * FROM {hive.database}.t")) == rows
    agent.run(hive_job(**keys, where="id = 0"))
    assert partitions(hive) == ["k=a/d=2026-01-02/n=-5"]
    sqlite.execute("UPDATE v SET k = '😀'")
    assert "emoji" in agent.run(hive_job(**keys), expect=1).error


@pytest.mark.parametrize("hive", ["hive4"], indirect=True)
def test_hive_catches_up_only_when_it_may_have_missed_a_run(agent, hdfs, hive, hive_job, proxy):
    agent.site(filesystem={**hdfs.settings, "url": proxy.url}, hive=hive.settings)
    table = f"{hive.database}.t"

    def day(value, **keys):
        return hive_job(partition={"dt": value}, **keys)

    agent.run(day("1", **{"hive-table": None}), day("2"))
    assert partitions(hive) == ["dt=1", "dt=2"]

    hive.execute(f"ALTER TABLE {table} DROP PARTITION (dt='1')", f"ALTER TABLE {table} ADD PARTITION (dt='gone')")
    hdfs.call("DELETE", "t/dt=gone", "DELETE", user="root").raise_for_status()
    refusal = remote_exception("AccessControlException", "Permission denied")
    proxy.handle = lambda request: (
        refusal if request.operation == "DELETE" and "todo" in request.path else request.forward()
    )
    proxy.requests.clear()
    assert agent.run(day("3"), expect=1).report["published"]
    assert not [request for request in proxy.requests if "dt=1" in request.path]
    assert partitions(hive) == ["dt=2", "dt=3", "dt=gone"]
    proxy.handle = Request.forward
    agent.run(day("4"))
    assert partitions(hive) == ["dt=1", "dt=2", "dt=3", "dt=4"]


@pytest.mark.parametrize("hive", ["hive4"], indirect=True)
def test_old_partitions_follow_new_columns_and_a_replace_may_change_the_keys(agent, hive, hive_job):
    def day(value, **keys):
        return hive_job(partition={"dt": value}, where="id = 2", **keys)

    agent.run(day("1", columns=["id"]), day("2"), day("1", **APPEND))
    rows = {(2, None, "1"), (2, "a", "1"), (2, "a", "2")}
    assert set(hive.query(f"SELECT * FROM {hive.database}.t")) == rows
    agent.run(hive_job(**by("id"), **REPLACE, where="id = 2", **{"column-types": {"id": "string"}}))
    assert hive.query(f"SELECT * FROM {hive.database}.t") == [("a", "2")]


def test_an_existing_table_is_followed_or_refused(agent, hdfs, hive, hive_job):
    table = f"{hive.database}.t"
    hdfs.call("PUT", "t", "MKDIRS", permission="777").raise_for_status()
    hive.execute(
        f"CREATE DATABASE {hive.database}",
        f"CREATE TABLE {table} (id bigint, k string) PARTITIONED BY (dt date) STORED AS PARQUET"
        f" LOCATION '{hdfs.path('t')}'",
        f"ALTER TABLE {table} ADD PARTITION (dt='2020-01-01') LOCATION '{hdfs.path('t/_elsewhere')}'",
    )
    usual = {"target-dir": None, "partition": {"dt": "2026-01-02"}, **APPEND}
    cases = [
        ({"partition": None}, "it is partitioned by dt"),
        ({"partition": {"dt": "2026-1-2"}}, "would not keep '2026-1-2'"),
        ({}, "its partition dt=2020-01-01 is at"),
    ]
    reports = agent.run(*(hive_job(**{**usual, **keys}) for keys, _ in cases), expect=1).reports
    for report, (_, message) in zip(reports, cases, strict=True):
        assert message in report["error"]
        assert not report["published"]

    hive.execute(f"ALTER TABLE {table} DROP PARTITION (dt='2020-01-01')")
    agent.run(hive_job(**usual))
    hive.execute(f"ALTER TABLE {table} PARTITION (dt) UPDATE STATISTICS SET ('numRows'='4')")
    agent.run(hive_job(**usual))
    assert len(hive.query(f"SELECT * FROM {table} WHERE dt = '2026-01-02'")) == 8
    details = hive.query(f"DESCRIBE FORMATTED {table} PARTITION (dt='2026-01-02')")
    counts = [row[2].strip() for row in details if (row[1] or "").strip() == "numRows"]
    assert counts == (["-1"] if hive.port == 10003 else ["4"])  # Hive 4 made it external, and so does not trust them.


@pytest.mark.parametrize("file_format", ["parquet", "text"])
def test_a_driver_that_reads_in_ranges_leaves_no_file_for_each(agent, mariadb, tmp_path, file_format):
    padding = ", ".join(f"c{i} CHAR(1)" for i in range(60))  # Makes the ranges short.
    mariadb.execute(
        f"CREATE TABLE t (id INT PRIMARY KEY, k INT, {padding})",
        f"INSERT INTO t (id, k) SELECT n, IF(n = 1, 9, n % 3) FROM {mariadb.series(6000)}",
        "ANALYZE TABLE t",
    )
    job = {"source": mariadb.odbc_source, "table": "t", "target-dir": "out", "format": file_format, "mappers": 2}
    assert agent.run({**job, **by("k")}).report["rows"] == 6000
    assert [name.split("/")[0] for name in data_files(tmp_path / "out")] == ["k=0", "k=1", "k=2", "k=9"]
    assert len(list((tmp_path / "out/.agent/1").iterdir())) == 1
    agent("verify", "--source", "job.yaml")
