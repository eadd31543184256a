"""Rows that go from the source and come back, and keys that are used again."""

import random

import pytest

from support.increments import Increments, fill


@pytest.mark.parametrize("mode", ["append", "lastmodified"])
@pytest.mark.parametrize("key", ["PRIMARY KEY", ""])
def test_a_row_that_is_absent_for_some_runs_is_not_added_again(agent, sqlite, mode, key):
    sqlite.execute(f"CREATE TABLE t (id INT {key}, u INT)")
    job = Increments(agent, sqlite.source, "u", mode)
    rows = [(n, None if n == 3 else n // 2) for n in range(1, 13)] + ([] if key else [(4, 2), (4, 2)])
    chance = random.Random(5)
    for present in [rows[:6], [], [], rows[:6], *(chance.sample(rows, 7) for _ in range(5)), rows]:
        sqlite.execute("DELETE FROM t")
        for row in present:
            sqlite.insert("t", [row])
        job.run("--accept-gaps")
    assert job.ids() == sorted(row[0] for row in rows)


def test_gone_rows_are_forgotten_once_the_floor_has_passed_them_or_they_are_too_many(agent, sqlite):
    sqlite.execute("CREATE TABLE t (id INTEGER PRIMARY KEY)", "INSERT INTO t VALUES (1), (2), (9)")
    job = Increments(agent, sqlite.source, "id", lookback="0s")

    def remembered(*statements):
        sqlite.execute(*statements)
        job.run()
        return job.record()["jobs"]["job"]["attachment"]["rows"]

    assert remembered() == 3
    assert [remembered("DELETE FROM t WHERE id = 9"), remembered("INSERT INTO t VALUES (5)"), remembered()] == [2, 3, 2]
    assert remembered("INSERT INTO t VALUES (9), (10)") == 3
    assert [remembered("DELETE FROM t WHERE id = 10", "INSERT INTO t VALUES (11)"), remembered()] == [3, 1]
    assert job.ids() == [1, 2, 5, 9, 10, 11]

    job.job["incremental"].update({"lookback": "1h", "window-rows": 10})
    notes = []
    for first in (20, 30, 40):
        sqlite.execute("DELETE FROM t WHERE id >= 20")
        fill(sqlite, first, first + 7)
        notes += job.run()["notes"]
    assert [note[:31] for note in notes] == ["8 rows that have gone from the "]


def test_rows_that_come_back_under_the_floor_stop_the_job(agent, sqlite):
    sqlite.execute("CREATE TABLE t (id INTEGER PRIMARY KEY)", "INSERT INTO t VALUES (1), (2), (3)")
    job = Increments(agent, sqlite.source, "id", lookback="0s")
    job.run(), job.run()
    sqlite.execute("DELETE FROM t")
    job.run()
    fill(sqlite, 1, 4)
    assert "deleted and put back" in job.run(expect=1)["error"]
    job.run("--accept-gaps")
    assert job.ids() == [1, 2, 3, 4]


@pytest.mark.parametrize("columns", [["id", "v", "u"], ["id", "v"]])
def test_a_key_that_is_used_again_in_append_mode(agent, sqlite, columns):
    sqlite.execute("CREATE TABLE t (id INTEGER PRIMARY KEY, v TEXT, u INT)")
    job = Increments(agent, sqlite.source, "u", top={"columns": columns}, changed_rows="skip")
    for statement, note in [
        ("INSERT INTO t VALUES (1, 'a', 1), (2, 'b', 2), (3, 'c', NULL)", ""),
        ("REPLACE INTO t VALUES (2, 'reused', 3)", "1 new rows have the key"),
        ("UPDATE t SET v = 'updated' WHERE id = 1", "1 delivered rows have changed"),
        ("UPDATE t SET u = 4 WHERE id = 3", "1 delivered rows have changed"),
        ("DELETE FROM t WHERE id = 1", ""),
        ("INSERT INTO t VALUES (1, 'anew', 1)", "1 new rows have the key"),
        ("SELECT 1", ""),
    ]:
        sqlite.execute(statement)
        notes = [each[: len(note)] for each in job.run()["notes"] if not each.startswith("no index")]
        assert notes == ([note] if note else []), statement
    assert [row[1] for row in job.rows()] == ["a", "anew", "b", "reused", "c"]


def test_new_rows_that_take_old_ids_are_not_lost(agent, mariadb):
    mariadb.execute(
        "CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, v TEXT)", "INSERT INTO t (v) VALUES ('a'), ('b')"
    )
    job = Increments(agent, mariadb.source, "id")
    job.run()
    mariadb.execute("TRUNCATE t", "INSERT INTO t (v) VALUES ('c'), ('d'), ('e')")
    assert "2 rows have the key of a delivered row" in job.run(expect=1)["error"]
    job.job["incremental"]["changed-rows"] = "add"
    assert [job.run()["rows"] for _ in range(2)] == [3, 0]
    assert sorted(row[1] for row in job.rows()) == list("abcde")


@pytest.mark.parametrize(("keys", "expected"), [({}, ["a", "a", "b"]), ({"merge_key": "id"}, ["a"])])
def test_a_row_that_changes_back_is_a_new_version(agent, sqlite, keys, expected):
    sqlite.execute("CREATE TABLE t (id INTEGER PRIMARY KEY, v TEXT, u DATE)")
    job = Increments(agent, sqlite.source, "u", "lastmodified", **keys)
    for value in "aba":
        sqlite.execute(f"REPLACE INTO t VALUES (1, '{value}', '2020-01-01')")
        job.run()
    assert [row[1] for row in job.rows()] == expected


@pytest.mark.parametrize("mode", ["append", "lastmodified"])
def test_a_check_column_that_is_left_out_still_tells_rows_apart(agent, database, mode):
    database.execute("CREATE TABLE t (v INT, u INT)", "INSERT INTO t VALUES (7, 1), (8, 1)")
    job = Increments(agent, database.source, "u", mode, top={"exclude-columns": ["u"]})
    job.run()
    database.execute("DELETE FROM t WHERE v = 7", "INSERT INTO t VALUES (7, 2)")
    assert ([job.run()["rows"] for _ in range(2)], job.rows()) == ([1, 0], [("7",), ("7",), ("8",)])


def test_a_check_column_that_is_left_out_may_hold_what_no_file_can(agent, postgres):
    postgres.execute("CREATE TABLE t (v INT, u DATE)", "INSERT INTO t VALUES (1, '-infinity'), (2, '2020-01-01')")
    job = Increments(agent, postgres.source, "u", top={"columns": ["v"], "format": "parquet"})
    assert [job.run()["rows"] for _ in range(2)] == [2, 0]


def test_a_key_that_is_not_unique_swaps_no_row_for_another(agent, sqlite):
    sqlite.execute("CREATE TABLE t (id INT, v TEXT)", "INSERT INTO t (rowid, id, v) VALUES (2, 1, 'old')")
    job = Increments(agent, sqlite.source, "id", key="id")
    job.run()
    sqlite.execute("INSERT INTO t (rowid, id, v) VALUES (1, 1, 'new')")
    assert "several rows have the same 'key'" in job.run(expect=1)["error"]
    del job.job["incremental"]["key"]
    job.run("--reload")
    assert job.rows() == [("1", "new"), ("1", "old")]
