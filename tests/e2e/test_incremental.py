"""Increments deliver each row once: ties, NULLs and late commits included."""

import os
import random
import shutil
import threading
import time

import pytest

from support.increments import Increments, fill
from support.readers import csv_rows, data_files


def test_append_adds_one_file_with_just_the_new_rows(agent, database):
    database.execute("CREATE TABLE t (id INT PRIMARY KEY, name VARCHAR(9))")
    job = Increments(agent, database.source, "ID", lookback="0s")
    assert (job.run()["rows"], data_files(job.out)) == (0, [])
    fill(database, 1, 10)
    assert job.run()["watermark"] == "10"
    fill(database, 11, 12)
    report = job.run()
    assert (report["rows"], report["files"], report["watermark"], report["notes"]) == (2, 1, "12", [])
    assert data_files(job.out)[-1].read_text() == "11,null\n12,null\n"

    before = data_files(job.out)
    assert (job.run()["files"], data_files(job.out)) == (0, before)
    assert job.ids() == list(range(1, 13))
    assert (job.state()["floor"] in ("12", {"number": "12"}), job.state()["below"]) == (True, 11)
    assert len(list(job.out.glob(".agent/*/????????????????-*"))) == 1
    agent("verify", "--source", "job.yaml")


def test_lastmodified_delivers_ties_nulls_and_each_new_version(agent, database):
    kind = "TIMESTAMP" if database.kind == "postgres" else "DATETIME(6)"
    database.execute(f"CREATE TABLE t (id INT, v INT, u {kind})", "CREATE INDEX by_u ON t (u)")
    job = Increments(agent, database.source, "u", "lastmodified", lookback="0s")
    early, late = "'2022-01-03 10:00:00.000001'", "'2022-01-03 10:00:00.000002'"
    for statement, new_rows in [
        (f"INSERT INTO t VALUES (1, 0, {early}), (2, 0, {late}), (9, 0, '2999-01-01 00:00:00')", 3),
        ("SELECT 1", 0),
        (f"INSERT INTO t VALUES (3, 0, {late}), (4, 0, NULL), (4, 0, NULL)", 3),
        (f"UPDATE t SET v = 1, u = {late} WHERE id <= 2", 2),
        ("INSERT INTO t VALUES (4, 0, NULL), (5, 0, '2023-01-01 00:00:00')", 2),
        ("SELECT 1", 0),
    ]:
        database.execute(statement)
        assert job.run()["rows"] == new_rows, statement
    assert job.ids() == [1, 1, 2, 2, 3, 4, 4, 4, 5, 9]


def test_untyped_sqlite_columns_and_queries(agent, sqlite):
    sqlite.execute("CREATE TABLE t (id, u)", "INSERT INTO t VALUES (9, '2022-01-03')")
    jobs = [
        {"table": "t", "incremental": {"mode": "lastmodified", "check-column": "u"}},
        {"table": "t", "incremental": {"mode": "append", "check-column": "id"}},
        {"query": "SELECT id + 0 AS n FROM t", "incremental": {"mode": "append", "check-column": "n"}},
    ]
    for i, job in enumerate(jobs):
        job.update({"source": sqlite.source, "target-dir": str(i)})
        job["incremental"]["lookback"] = "0s"
    for row in [None, None, "(10, '2022-01-03')", None, "(100, NULL)"]:
        if row:
            sqlite.execute(f"INSERT INTO t VALUES {row}")
        agent.run(*jobs)
    assert [sorted(int(row[0]) for row in csv_rows(agent.folder / str(i))) for i in range(3)] == [[9, 10, 100]] * 3


@pytest.mark.parametrize("server", ["postgres", "mariadb"])
def test_queries_filters_and_left_out_columns(agent, request, server):
    database = request.getfixturevalue(server)
    database.execute("CREATE TABLE t (id INT PRIMARY KEY, v INT DEFAULT 7)")
    shapes = [
        {"table": "t", "where": "id % 2 = 0 OR id = 1", "columns": ["v"]},
        {"query": "SELECT id, v FROM t WHERE id = 1 OR id % 2 = 0 AND $CONDITIONS"},
        {"query": "SELECT id, v FROM t", "where": "id % 2 = 0 OR id = 1", "split-by": "id", "columns": ["v"]},
        {
            "query": "SELECT a.id, b.v FROM t a JOIN t b ON a.id = b.id WHERE a.id % 2 = 0 OR a.id = 1",
            "split-by": "a.id",
        },
        {"query": "SELECT id, max(v) AS v FROM t GROUP BY id HAVING id % 2 = 0 OR id = 1", "mappers": 1},
    ]
    incremental = {"mode": "append", "check-column": "id", "lookback": "0s"}
    jobs = [
        {"source": database.source, "target-dir": str(i), "incremental": incremental, **s} for i, s in enumerate(shapes)
    ]
    for first, last, new_rows in [(1, 20, 11), (21, 24, 2), (25, 25, 0), (26, 30, 3)]:
        fill(database, first, last)
        assert [report["rows"] for report in agent.run(*jobs).reports] == [new_rows] * len(jobs)


@pytest.mark.parametrize("server", ["postgres", "mariadb", pytest.param("mysql", marks=pytest.mark.mysql)])
@pytest.mark.parametrize("column", ["id", "u"])
def test_a_commit_later_than_the_lookback_is_still_found(agent, request, server, column):
    database = request.getfixturevalue(server)
    stamp = "timestamptz DEFAULT now()" if server == "postgres" else "TIMESTAMP(6) DEFAULT NOW(6)"
    database.execute(f"CREATE TABLE t (id SERIAL PRIMARY KEY, v INT, u {stamp})")
    job = Increments(agent, database.source, column, "append" if column == "id" else "lastmodified", lookback="0s")
    with database.connect() as slow:
        slow.cursor().execute("BEGIN")
        slow.cursor().execute("INSERT INTO t (v) VALUES (0)")
        database.execute("INSERT INTO t (v) VALUES (0)")
        assert [job.run()["rows"] for _ in range(3)] == [1, 0, 0]
        slow.cursor().execute("COMMIT")
    assert [job.run()["rows"] for _ in range(3)] == [1, 0, 0]
    assert job.ids() == [1, 2]
    assert "floor" in job.state()


@pytest.mark.parametrize("server", ["postgres", "mariadb", pytest.param("mysql", marks=pytest.mark.mysql)])
@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        (["UPDATE t SET u = '2020-01-02' WHERE id = 1"], [1, 1, 2]),
        (["DELETE FROM t WHERE id = 1", "INSERT INTO t VALUES (3, '2020-01-02')"], [1, 2, 3]),
    ],
)
def test_a_late_commit_that_leaves_the_count_alone_is_still_found(agent, request, server, changes, expected):
    database = request.getfixturevalue(server)
    database.execute("CREATE TABLE t (id INT PRIMARY KEY, u DATE)")
    database.insert("t", [(1, "2020-01-01"), (2, "2020-01-03")])
    job = Increments(agent, database.source, "u", "lastmodified", lookback="0s")
    with database.connect() as slow:
        for statement in ["BEGIN", *changes]:
            slow.cursor().execute(statement)
        job.run(), job.run()
        slow.cursor().execute("COMMIT")
    job.run()
    assert job.ids() == expected


def test_a_row_under_the_floor_stops_the_job_until_it_is_reloaded_or_accepted(agent, sqlite):
    sqlite.execute("CREATE TABLE t (id INTEGER PRIMARY KEY)", "INSERT INTO t VALUES (10), (20)")
    job = Increments(agent, sqlite.source, "id", lookback="0s")
    job.run(), job.run()
    sqlite.execute("INSERT INTO t VALUES (11), (12), (30)")
    assert job.run(expect=1)["error"].startswith("2 rows were missed")
    assert job.ids() == [10, 20]
    assert "2 rows were missed" in job.run("--accept-gaps")["notes"][0]
    assert (job.run()["rows"], job.ids()) == (0, [10, 20, 30])
    assert agent("verify", "--source", "job.yaml", expect=1).stderr

    assert job.run("--reload")["rows"] == 5
    assert (job.run()["rows"], job.ids()) == (0, [10, 11, 12, 20, 30])
    assert len(list(job.out.glob(".agent/*/????????????????-*"))) == 1


def test_the_window_and_the_band_stay_bounded(agent, postgres):
    postgres.execute("CREATE TABLE t (id INT, u INT GENERATED ALWAYS AS (id / 10 * 2) STORED)")
    job = Increments(agent, postgres.source, "u", window_rows=95, key="id")
    for first in range(0, 2000, 500):
        fill(postgres, first + 1, first + 500)
        report = job.run()
        assert any("only the top 95 rows" in note for note in report["notes"])
        assert any("no index begins with 'u'" in note for note in report["notes"])
        assert job.record()["jobs"]["job"]["attachment"]["rows"] == 91
        assert job.state()["below"] == 100
    assert job.ids() == list(range(1, 2001))

    postgres.execute("INSERT INTO t VALUES (1900)")
    assert "1 rows were missed" in job.run(expect=1)["error"]
    postgres.execute(f"INSERT INTO t SELECT 5000 FROM {postgres.series(96)}")
    assert "raise 'window-rows'" in job.run("--accept-gaps", expect=1)["error"]


@pytest.mark.parametrize(("mode", "added"), [("append", [3]), ("lastmodified", [2, 3])])
def test_taking_over_from_sqoop(agent, mariadb, mode, added):
    mariadb.execute("CREATE TABLE t (id INT, u DATE)")
    mariadb.insert("t", [(1, "2020-01-01"), (2, "2020-01-02"), (3, "2020-01-03"), (4, None)])
    job = Increments(agent, mariadb.source, "u", mode, lookback="0s")
    job.out.mkdir()
    (job.out / "part-m-00000").write_text("0,2019-12-31\n")
    assert "nothing says where they end" in job.run(expect=1)["error"]
    job.job["incremental"]["last-value"] = "2 Jan"
    assert "last-value '2 Jan' is no value of 'u'" in job.run(expect=1)["error"]

    job.job["incremental"]["last-value"] = "2020-01-02"
    assert any("1 rows with NULL in 'u' were not imported" in note for note in job.run()["notes"])
    assert [path.name for path in data_files(job.out)] == ["part-m-00000", "part-m-00001"]
    mariadb.insert("t", [(5, None), (6, "2020-01-03")])
    job.run(), job.run()
    assert job.ids() == [0, *added, 5, 6]
    job.run("--reload")
    assert job.ids() == [1, 2, 3, 4, 5, 6]


def test_a_changed_row_needs_a_key_in_append_mode(agent, sqlite):
    sqlite.execute("CREATE TABLE t (id INT, v INT)", "INSERT INTO t VALUES (1, 0), (2, 0)")
    job = Increments(agent, sqlite.source, "id")
    job.run()
    sqlite.execute("UPDATE t SET v = 1 WHERE id = 2", "INSERT INTO t VALUES (3, 0)")
    assert "rows seem to change" in job.run(expect=1)["error"]
    job.job["incremental"]["key"] = "id"
    job.run("--reload")
    sqlite.execute("UPDATE t SET v = 2")
    assert (job.run("--accept-gaps")["rows"], job.ids()) == (0, [1, 2, 3])


def test_state_is_not_used_for_another_job_or_lost_data(agent, sqlite):
    sqlite.execute("CREATE TABLE t (id INTEGER PRIMARY KEY)", "CREATE TABLE u (id INTEGER PRIMARY KEY)")
    sqlite.execute("INSERT INTO t VALUES (1), (2)", "INSERT INTO u VALUES (-1)")
    job = Increments(agent, sqlite.source, "id")
    job.run()
    assert "has changed" in agent.run({**job.job, "where": "id > 0"}, expect=1).error
    assert "give it 'name: job'" in agent.run({**job.job, "name": "renamed"}, expect=1).error

    other = {**job.job, "name": "other", "table": "u"}
    assert "'job' keeps its rows" in agent("run", "--reload", agent.write("other.yaml", other), expect=1).stderr
    assert [agent.run(other).report["rows"], job.run()["rows"], agent.run(other).report["rows"]] == [1, 0, 0]
    assert "'other' keeps its rows" in job.run("--reload", expect=1)["error"]
    assert job.ids() == [-1, 1, 2]

    for path in data_files(job.out):
        path.unlink()
    assert "have been deleted" in job.run(expect=1)["error"]
    shutil.rmtree(job.out)
    assert job.run()["rows"] == 2


def test_other_runs_cannot_take_the_jobs_rows_or_state(agent, sqlite):
    sqlite.execute("CREATE TABLE t (id INTEGER PRIMARY KEY)", "INSERT INTO t VALUES (1)")
    plain = {"source": sqlite.source, "table": "t", "target-dir": "out", "partition": {"dt": "a"}}
    job = Increments(agent, sqlite.source, "id", top=plain)
    job.run()
    assert "would erase its state" in agent.run({**plain, "append": True}, expect=1).error
    other = {**plain, "name": "other", "delete-target": True}
    assert "keeps its rows and its state" in agent.run(other, expect=1).error
    agent.run({**other, "partition": {"dt": "b"}})
    assert job.run()["rows"] == 0

    sqlite.execute("INSERT INTO t VALUES (2)")
    merging = {"mode": "lastmodified", "check-column": "id", "merge-key": "id"}
    agent.run({**plain, "target-dir": "m", "incremental": merging})
    agent.run({**other, "target-dir": "m", "partition": {"dt": "b"}})
    assert "'other' also adds rows" in agent.run({**plain, "target-dir": "m", "incremental": merging}, expect=1).error


def test_rows_in_hives_union_folders_are_not_loaded_again(agent, sqlite):
    sqlite.execute("CREATE TABLE t (id INTEGER PRIMARY KEY)", "INSERT INTO t VALUES (1)")
    job = Increments(agent, sqlite.source, "id")
    agent.write("out/HIVE_UNION_SUBDIR_1/000000_0", "1\n")
    assert "HIVE_UNION_SUBDIR_1" in job.run(expect=1)["error"]
    job.run("--reload")
    assert job.ids() == [1]


def test_rows_that_only_look_new_are_not_added_again(agent, postgres):
    postgres.execute("CREATE TABLE t (id int, name text, price numeric(6,2))", "INSERT INTO t VALUES (1, 'a', 1.5)")
    as_text = {"column-types": {"price": "string"}}
    job = Increments(
        agent, postgres.source, "id", "lastmodified", {"query": "SELECT id, name, price FROM t", **as_text}
    )
    job.run()
    job.job["query"] = "SELECT id, NULL::text AS name, price FROM t"
    assert "would add them again" in job.run("--accept-gaps", expect=1)["error"]

    job.job["query"] = "SELECT id, name, price FROM t"
    postgres.execute("ALTER TABLE t ALTER price TYPE numeric(8,4)")
    assert "column 'price'" in job.run(expect=1)["error"]
    assert job.ids() == [1]


def test_a_record_cannot_smuggle_sql_or_lose_its_window_unnoticed(agent, postgres):
    postgres.execute("CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1), (2)")
    job = Increments(agent, postgres.source, "id", lookback="0s")
    job.run(), job.run()
    path = job.out / ".agent/2/record.json"
    whole = path.read_text()
    path.write_text(whole.replace('"floor": "2"', '"floor": "0 OR true"'))
    assert "invalid input syntax" in job.run(expect=1)["error"]
    path.write_text(whole)
    (window,) = job.out.glob(".agent/2/????????????????-*")
    window.write_bytes(b"")
    assert "damaged" in job.run(expect=1)["error"]
    assert job.ids() == [1, 2]


def write_until(stop, database, seed):
    """Small transactions that commit late, roll back, or leave the check column NULL."""
    chance = random.Random(seed)
    with database.connect() as connection:
        cursor = connection.cursor()
        while not stop.is_set():
            cursor.execute("BEGIN")
            for _ in range(chance.randint(1, 4)):
                cursor.execute(f"INSERT INTO t (u) VALUES ({'NULL' if chance.random() < 0.02 else 'DEFAULT'})")
                time.sleep(chance.choice([0.005, 0.005, 0.02, 1.5 * chance.random() ** 8]))
            cursor.execute("ROLLBACK" if chance.random() < 0.1 else "COMMIT")


@pytest.mark.faults
@pytest.mark.parametrize("server", ["postgres", "mariadb"])
def test_soak_under_writers_with_late_commits(agent, request, hdfs, tmp_path, server):
    database = request.getfixturevalue(server)
    stamp = "timestamptz(0) DEFAULT now()" if server == "postgres" else "TIMESTAMP NULL DEFAULT NOW()"
    database.execute(f"CREATE TABLE t (id SERIAL PRIMARY KEY, u {stamp})", "CREATE INDEX by_u ON t (u)")
    # MariaDB cannot show a statement that has taken its value but not yet written it, so that needs the lookback.
    lookback = "0s" if server == "postgres" else "3s"
    targets = {"id": ("append", hdfs.url("id")), "u": ("lastmodified", "u")}
    jobs = [
        {
            "source": database.source,
            "table": "t",
            "target-dir": target,
            "incremental": {"mode": mode, "check-column": column, "lookback": lookback},
        }
        for column, (mode, target) in targets.items()
    ]
    stop = threading.Event()
    writers = [threading.Thread(target=write_until, args=(stop, database, seed)) for seed in range(4)]
    for writer in writers:
        writer.start()
    try:
        for _ in range(200 if os.environ.get("FAULTS") == "all" else 15):
            agent.run(*jobs)
    finally:
        stop.set()
        for writer in writers:
            writer.join()
    agent.run(*jobs)

    committed = sorted(row[0] for row in database.query("SELECT id FROM t"))
    assert len(committed) > 20
    for folder in (hdfs.download("id", tmp_path / "id"), tmp_path / "u"):
        assert sorted(int(row[0]) for row in csv_rows(folder)) == committed
    assert len(list((tmp_path / "u/.agent").iterdir())) <= 101
