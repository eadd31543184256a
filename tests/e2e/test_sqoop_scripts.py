"""Whole scripts, as people have written them for Sqoop: several commands on one target."""

import re

import pytest

from support.hadoop import leave_unsettled
from support.readers import data_files
from support.recordings import Replay

LOGIN = "--connect {url} --username {user}"
APPEND = "--incremental append --check-column id"


def rows(folder):
    return sorted(line for path in data_files(folder) for line in path.read_text().splitlines())


@pytest.mark.parametrize("printed", [False, True], ids=["flags", "printed"])
def test_increments_and_full_loads_share_a_folder(agent, mariadb, printed):
    replay, folder = Replay(agent, mariadb, printed), agent.folder / "t"
    replay.sql("CREATE TABLE t (id INT PRIMARY KEY, at DATETIME); INSERT INTO t VALUES (1, '1960-01-01')")
    line = f"import {LOGIN} --table t --columns id -m 1 --split-by ''"
    replay.command(f"{line} {APPEND} --last-value 0")
    replay.sql("INSERT INTO t VALUES (2, '2020-01-02')")
    replay.command(f"{line} --delete-target-dir")
    replay.sql("INSERT INTO t VALUES (3, '2020-01-03')")
    replay.command(f"{line} {APPEND} --last-value 2")
    assert rows(folder) == ["1", "2", "3"]

    changed = f"{line} --incremental lastmodified --check-column at"
    assert "--merge-key or --append is required" in replay.command(f"{changed} --last-value 0", expect=1).stderr
    for name, beginning in (("a", "0"), ("b", "'0000-00-00 00:00:00'")):
        replay.command(f"{changed} --last-value {beginning} --target-dir {name}")
        assert rows(agent.folder / name) == ["1", "2", "3"]

    replay.sql("CREATE TABLE copy (id INT)")
    for pattern, exported in (("part-*", "1,2,3"), ("*1", "3"), ("*", "1,2,3")):
        replay.command(f"export {LOGIN} --table copy --export-dir 't/{pattern}'")
        assert replay.sql("SELECT GROUP_CONCAT(id ORDER BY id) FROM copy; DELETE FROM copy") == f"{exported}\n"
    assert "that matches" in replay.command(f"export {LOGIN} --table copy --export-dir 't/x*'", expect=1).stderr


def test_a_new_saved_job_starts_where_it_says(agent, mariadb):
    replay = Replay(agent, mariadb)
    replay.sql("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)")
    line = f"import {LOGIN} --table t -m 1 {APPEND}"
    replay.command(line)
    for added, last in (("(2)", "\"'1'\""), ("(3), (4)", "3")):
        replay.sql(f"INSERT INTO t VALUES {added}")
        for step in ("--delete j", f"--create j -- {line} --last-value {last}", "--exec j", "--exec j"):
            replay.command(f"job {step}")
    assert rows(agent.folder / "t") == ["1", "2", "4"]


def test_a_column_read_as_a_string_is_spelled_as_by_the_driver(agent, postgres, mariadb):
    replay = Replay(agent, postgres)
    replay.sql(
        'CREATE TABLE t (b BOOL, f REAL, "a d" FLOAT8, y BYTEA);'
        "INSERT INTO t VALUES (true, 100, 1e20, '\\xff00'), (false, 0.1, 'NaN', ''), (NULL, NULL, NULL, NULL)"
    )
    replay.command(f"import {LOGIN} --table t -m 1 --validate --map-column-java b=String,f=String,ad=String,y=String")
    assert rows(agent.folder / "t") == ["f,0.1,NaN,\\x", "null,null,null,null", "t,100,1e+20,\\xff00"]

    replay.database = mariadb
    replay.sql("CREATE TABLE m (b BIT(1), i TINYINT(1)); INSERT INTO m VALUES (1, 2), (0, 0)")
    replay.command(f"import {LOGIN} --table m -m 1 --map-column-java b=String,i=String")
    assert rows(agent.folder / "m") == ["0,0", "1,2"]


def test_hive_tables_that_scripts_overwrite(agent, mariadb, hdfs, hive4):
    replay, database = Replay(agent, mariadb), hive4.database
    agent.site(filesystem=hdfs.settings, hive=hive4.settings)
    hive4.execute(f"CREATE DATABASE {database} LOCATION '{hdfs.root}'")
    replay.sql("CREATE TABLE t (id INT PRIMARY KEY, s TEXT); INSERT INTO t VALUES (1, 'a\\r\\nb'), (2, NULL)")
    line = f"import {LOGIN} --table t -m 1 --hive-import --hive-database {database}"

    def partition(day):
        return f"--hive-partition-key day --hive-partition-value {day}"

    def found():
        return sorted(hive4.query(f"SELECT day, id FROM {database}.t"))

    # Sqoop deletes the partition's own folder, and so replaces its rows.
    replay.printed = True
    for _ in range(2):
        replay.command(f"{line} {partition('a')} --target-dir {hdfs.path('t/day=a')}/ --delete-target-dir")
    replay.printed = False

    # A staging partition holds the last increment, also after a run that finds nothing.
    latest = f"{line} {partition('b')} --hive-overwrite {APPEND}"
    replay.command(f"job --create j -- {latest} --last-value 1")
    replay.command("job --exec j")
    replay.sql("INSERT INTO t VALUES (3, CONCAT('c', CHAR(1)))")
    for count in ("1", "0"):
        log = replay.command("job --exec j").stderr
        assert re.findall(r"Retrieved (\d+)|--last-value (.*)", log) == [(count, ""), ("", "3")]
    assert found() == [("a", 1), ("a", 2), ("b", 3)]

    # An increment whose run was killed is not replaced before a run has reported it.
    leave_unsettled(hdfs, "t")
    replay.sql("INSERT INTO t VALUES (4, 'd')")
    assert "finished an earlier run" in replay.command("job --exec j").stderr
    assert "--last-value 4" in replay.command("job --exec j").stderr
    assert found() == [("a", 1), ("a", 2), ("b", 4)]

    catalog = f"--hcatalog-database {database} --hcatalog-table h --create-hcatalog-table"
    replay.command(f"import {LOGIN} --table t -m 1 {catalog} --hive-delims-replacement '<>' --validate")
    assert hive4.query(f"SELECT * FROM {database}.h") == [(1, "a<><>b"), (2, None), (3, "c<>"), (4, "d")]


def test_a_dropped_hive_table_starts_empty(agent, mariadb, hdfs, hive4):
    replay, database = Replay(agent, mariadb, printed=True), hive4.database
    agent.site(filesystem=hdfs.settings, hive=hive4.settings)
    hive4.execute(f"CREATE DATABASE {database} LOCATION '{hdfs.root}'", f"USE {database}")
    replay.sql("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1), (2)")
    line = f"import {LOGIN} --table t -m 1 --hive-import --hive-database {database}"

    def after_drop(command, expect=0):
        hive4.execute("DROP TABLE IF EXISTS t")
        return replay.command(command, expect=expect).stderr

    def found():
        return sorted(row[0] for row in hive4.query("SELECT id FROM t"))

    replay.command(f"{line} --hive-partition-key day --hive-partition-value a")
    after_drop(f"{line} --hive-partition-key day --hive-partition-value b --hive-overwrite")
    assert not hdfs.exists("t/day=a")
    after_drop(f"{line} --create-hive-table")
    assert found() == [1, 2]
    replay.printed = False

    hive4.execute("ALTER TABLE t RENAME TO kept", "CREATE VIEW a_view AS SELECT 1 AS id")
    assert f"rows of table {database}.kept" in replay.command(line, expect=1).stderr
    assert f"rows of table {database}.kept" in replay.command(f"{line} --hive-overwrite", expect=1).stderr
    job = {"source": mariadb.source, "table": "t", "hive-table": f"{database}.t", "delete-target": True}
    assert f"rows of table {database}.kept" in agent.run(job | {"target-dir": hdfs.path("t")}, expect=1).error
    hive4.execute("DROP TABLE kept")
    assert (
        "also has the rows"
        in replay.command(line.replace("import", "import -D agent.replace-if-dropped=false", 1)).stderr
    )
    assert found() == [1, 1, 2, 2]

    after_drop(f"create-hive-table {LOGIN} --table t --hive-database {database}")
    replay.command(line)
    assert found() == [1, 2]
    hive4.execute("DROP TABLE t", f"CREATE EXTERNAL TABLE t (id INT) LOCATION '{hdfs.path('t')}'")
    assert "made anew by something else" in replay.command(line, expect=1).stderr
    replay.command(f"{line} --hive-overwrite")
    replay.command(line)
    assert found() == [1, 1, 2, 2]

    for _ in range(2):
        after_drop(f"{line} {APPEND} --last-value 1")
    assert found() == [2]
    assert "goes on from them" in after_drop(f"{line} {APPEND} --last-value 2", expect=1)
