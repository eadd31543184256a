"""A source whose columns change under a target, and targets that other programs began."""

import json
from datetime import date, datetime
from decimal import Decimal

import fastavro
import pyarrow
import pyarrow.parquet
import pytest

from support.hadoop import leave_unsettled
from support.readers import avro_rows, csv_rows, parquet_rows

FORMATS = ("text", "avro", "parquet")
OLD = "CREATE TABLE t (id int PRIMARY KEY, price numeric(6,2), big bigint, name text)"
NEW = "CREATE TABLE t (id bigint PRIMARY KEY, added date, name text, price numeric(22,4), big smallint)"
ROWS = [
    (1, Decimal("-9999.99"), 2**40, "a,b", None),
    (2, None, None, None, None),
    (2**40, Decimal("123456789012345678.0001"), 7, "new", date(2026, 1, 2)),
]


def begin(postgres):
    postgres.execute(OLD)
    postgres.insert("t", [row[:4] for row in ROWS[:2]])


def change(postgres, rows=ROWS[2:]):
    """Adds a column in mid-table, widens two, narrows one and moves two."""
    postgres.execute("DROP TABLE t", NEW)
    postgres.insert("t", [(i, added, name, price, big) for i, price, big, name, added in rows])


def described(hive, table):
    return ", ".join(f"{row[0]} {row[1]}" for row in hive.query(f"DESCRIBE {hive.database}.`{table}`"))


def rows_of(hive, table):
    return sorted(hive.query(f"SELECT * FROM {hive.database}.`{table}`"), key=lambda row: row[0])


def cat(agent, folder):
    return [json.loads(line) for line in agent("cat", "--format", "jsonl", folder).stdout.splitlines()]


@pytest.fixture
def job(postgres):
    def make(**keys):
        keys = {key.replace("_", "-"): value for key, value in keys.items()}
        what = {} if "query" in keys else {"table": "t"}
        mode = {} if "delete-target" in keys else {"append": True}
        return {"source": postgres.source, "mappers": 1, **what, **mode, **keys}

    return make


def test_new_and_wider_columns_reach_the_files_and_the_table(agent, postgres, hdfs, hive, job):
    agent.site(filesystem=hdfs.settings, hive=hive.settings)
    jobs = [job(format=f, target_dir=hdfs.path(f), hive_table=f"{hive.database}.{f}") for f in FORMATS]
    begin(postgres)
    agent.run(*jobs)
    change(postgres)

    for report in agent.run(*({**each, "schema-change": "fail"} for each in jobs), expect=1).reports:
        assert "'id' is int in the table, but now bigint" in report["error"] and not report["published"]
    agent.run(*jobs)

    for name in FORMATS:
        assert described(hive, name) == "id bigint, price decimal(22,4), big bigint, name string, added date", name
        assert rows_of(hive, name) == ROWS, name
    # A query that runs as a job uses another, vectorised reader.
    hive.execute("SET hive.fetch.task.conversion=none")
    assert rows_of(hive, "parquet") == ROWS
    agent("verify", "job0.yaml", "job1.yaml", "job2.yaml")


def test_old_partitions_follow(agent, postgres, hdfs, hive4, job):
    agent.site(filesystem=hdfs.settings, hive=hive4.settings)
    keys = {"target_dir": hdfs.path("t"), "hive_table": f"{hive4.database}.t", "partition": {"dt": "1"}}
    begin(postgres)
    agent.run(job(**keys))
    change(postgres)
    agent.run(job(**keys))
    assert rows_of(hive4, "t") == [(*row, "1") for row in ROWS]


def test_increments_go_on_across_a_change(agent, postgres, job):
    modes = ("append", "lastmodified")
    jobs = [
        job(target_dir=m, format="parquet", append=False, incremental={"mode": m, "check-column": "n"}) for m in modes
    ]
    jobs[1]["incremental"]["merge-key"] = "n"
    postgres.execute("CREATE TABLE t (n int PRIMARY KEY, price numeric(6,2))", "INSERT INTO t VALUES (1, 1.5)")
    agent.run(*jobs)
    postgres.execute("ALTER TABLE t ALTER n TYPE bigint, ADD added text", f"INSERT INTO t VALUES ({2**40}, 2, 'x')")
    for _ in range(2):
        agent.run(*jobs)
    for mode in modes:
        assert [(row["n"], row["added"]) for row in cat(agent, mode)] == [(1, None), (2**40, "x")], mode


def test_old_files_are_read_and_verified_with_the_new(agent, postgres, job):
    jobs = [job(format=f, target_dir=f) for f in FORMATS] + [job(text={"header": True}, target_dir="headed")]
    files = [f"job{i}.yaml" for i in range(len(jobs))]
    begin(postgres)
    agent.run(*jobs)
    change(postgres)
    agent.run(*jobs)

    assert csv_rows(agent.folder / "text")[2] == tuple(map(str, ROWS[2]))
    assert avro_rows(agent.folder / "avro")[2] == parquet_rows(agent.folder / "parquet")[2] == ROWS[2]
    for folder in (*FORMATS, "headed"):
        first = cat(agent, folder)[0]
        assert list(first) == ["id", "price", "big", "name", "added"], folder
        assert (Decimal(str(first["price"])), first["name"], first["added"]) == (ROWS[0][1], "a,b", None), folder
    postgres.execute("ALTER TABLE t ALTER big TYPE bigint")
    postgres.execute(f"INSERT INTO t VALUES (1, NULL, 'a,b', -9999.99, {2**40}), (2, NULL, NULL, NULL, NULL)")
    agent("verify", "--source", *files)
    postgres.execute("UPDATE t SET added = '2026-01-03' WHERE id = 1")
    assert agent("verify", "--source", *files, expect=1).stderr.count("column 'added' differs") == len(files)


def test_what_old_files_cannot_follow_is_refused_with_an_edit_that_works(agent, postgres, job):
    def select(columns, folder, **keys):
        return job(query=f"SELECT {columns} WHERE $CONDITIONS", target_dir=folder, **keys)

    def as_type(name):
        return {"column_types": {"b": name}}

    # The format, the old column and the new, the message, and the edited job.
    cases = [
        ("text", "1 AS b", "2 AS c", "select 'c AS b'", ("2 AS b", {})),
        (
            "avro",
            "1 AS b, 2 AS c",
            "2 AS c",
            "'NULL AS b' in a 'query', with 'column-types: {b: int}'",
            ("NULL AS b, 2 AS c", as_type("int")),
        ),
        ("avro", "1 AS b", "'2'::text AS b", "is int in its files, but now string", (None, as_type("int"))),
        ("avro", "1 AS b", "2::numeric(12,2) AS b", "old avro files cannot be read", (None, as_type("int"))),
        ("text", "0.1::real AS b", "0.5::float8 AS b", "'column-types: {b: float}'", (None, as_type("float"))),
        ("parquet", "current_date AS b", "current_date::timestamp AS b", "is date", (None, as_type("date"))),
        (
            "parquet",
            "1::numeric(6,2) AS b",
            "1::numeric(6,4) AS b",
            "now decimal(6,4)",
            (None, as_type("decimal(6,2)")),
        ),
        (
            "avro",
            "'epoch'::timestamp(3) AS b",
            "'epoch'::timestamp(6) AS b",
            "now timestamp(6)",
            (None, as_type("timestamp(3)")),
        ),
    ]
    agent.run(*(select(old, f"t{i}", format=f) for i, (f, old, *_) in enumerate(cases)))

    refused = agent.run(*(select(case[2], f"t{i}") for i, case in enumerate(cases)), expect=1)

    for report, case in zip(refused.reports, cases, strict=True):
        assert case[3] in report["error"] and "\nhint: " in report["error"] and not report["published"], case
    agent.run(*(select(edit or new, f"t{i}", **keys) for i, (_, _, new, _, (edit, keys)) in enumerate(cases)))
    assert [len(cat(agent, f"t{i}")) for i in range(len(cases))] == [2] * len(cases)
    error = agent.run(select("1 AS b, 2 AS c", "t0", schema_change="fail"), expect=1).error
    assert "'exclude-columns: [c]'" in error


def test_a_new_column_does_not_take_the_place_of_one_with_a_mended_name(agent, job):
    agent.run(job(query='SELECT 1 AS "a b" WHERE $CONDITIONS', format="avro", target_dir="out"))
    agent.run(job(query='SELECT 3 AS a_b, 2 AS "a b" WHERE $CONDITIONS', target_dir="out"))
    assert cat(agent, "out") == [{"a_b": 1, "a_b_2": None}, {"a_b": 2, "a_b_2": 3}]


def test_other_widenings_read_in_hive(agent, hdfs, hive, job):
    agent.site(filesystem=hdfs.settings, hive=hive.settings)
    old = "1 AS id, 2::smallint AS a, 3 AS b, 4::bigint AS c"
    new = "2 AS id, 70000 AS a, 0.25::numeric(12,2) AS b, 'x'::text AS c"
    reals = {"text": ("", ""), "parquet": (", 0.1::real AS d", ", 0.1::float8 AS d")}
    for step, columns in enumerate((old, new)):
        agent.run(
            *(
                job(
                    query=f"SELECT {columns}{real[step]} WHERE $CONDITIONS",
                    format=f,
                    target_dir=hdfs.path(f),
                    hive_table=f"{hive.database}.{f}",
                )
                for f, real in reals.items()
            )
        )
    rows = [(1, 2, 3, "4", 0.10000000149011612), (2, 70000, Decimal("0.25"), "x", 0.1)]
    assert rows_of(hive, "parquet") == rows
    assert rows_of(hive, "text") == [row[:4] for row in rows]
    hive.execute("SET hive.fetch.task.conversion=none")
    assert rows_of(hive, "parquet") == rows
    assert [row["d"] for row in cat(agent, hdfs.url("parquet"))] == [row[4] for row in rows]


def test_a_replace_remakes_our_table_and_the_next_run_repairs_a_crash(agent, postgres, hdfs, hive, job):
    agent.site(filesystem=hdfs.settings, hive=hive.settings)
    files = {"target_dir": hdfs.path("t"), "format": "parquet"}
    table = {**files, "hive_table": f"{hive.database}.t"}
    begin(postgres)
    agent.run(job(**table))
    change(postgres)

    # Without `hive-table`, a run does all but the DDL.
    agent.run(job(**files))
    leave_unsettled(hdfs, "t")
    agent.run(job(**table, where="false"))
    assert rows_of(hive, "t") == ROWS

    query = "SELECT name AS id, 5::smallint AS other FROM t WHERE $CONDITIONS"
    agent.run(job(**files, query=query, delete_target=True))
    leave_unsettled(hdfs, "t")
    agent.run(job(**table, query=query))
    assert rows_of(hive, "t") == [("new", 5)] * 2

    assert (
        "'other' is in the table" in agent.run(job(**table, delete_target=True, schema_change="fail"), expect=1).error
    )
    agent.run(job(**table, delete_target=True))
    assert described(hive, "t") == "id bigint, added date, name string, price decimal(22,4), big smallint"
    assert [row[2] for row in rows_of(hive, "t")] == ["new"]


def test_an_unsettled_append_keeps_the_table_and_a_compaction_its_lengths(agent, postgres, hdfs, hive4):
    agent.site(filesystem=hdfs.settings, hive=hive4.settings)
    postgres.execute("CREATE TABLE t AS SELECT 1 AS id, 'abc'::text AS code")
    name = f"{hive4.database}.t"
    job = {"source": postgres.source, "table": "t", "append": True, "target-dir": hdfs.path("t"), "hive-table": name}
    agent.run(job), agent.run(job)
    leave_unsettled(hdfs, "t")
    hive4.execute(f"ALTER TABLE {name} CHANGE id id bigint")
    agent.run(job)
    assert described(hive4, "t") == "id bigint, code string"

    hdfs.call("PUT", "u", "MKDIRS").raise_for_status()
    hive4.execute(f"CREATE EXTERNAL TABLE {name}2 (id int, code varchar(3)) STORED AS AVRO LOCATION '{hdfs.path('u')}'")
    job = {**job, "target-dir": hdfs.path("u"), "hive-table": f"{name}2"}
    agent.run(job), agent.run(job)
    assert agent("compact", "--json", "job.yaml").report["joined"] == 2
    assert rows_of(hive4, "t2") == [(1, "abc")] * 2


def test_files_of_other_programs_keep_their_columns_and_types(agent, postgres, job):
    postgres.execute(
        "CREATE TABLE t (id smallint PRIMARY KEY, added int, price numeric(6,2), at timestamp(3))",
        "INSERT INTO t VALUES (2, 5, 1.5, '1970-01-01 00:00:01.5')",
    )
    for name in ("sqoop", "micros", "spark", "text", "short"):
        (agent.folder / name).mkdir()
    micros = {"type": "long", "logicalType": "timestamp-micros"}
    for name, kind in {"sqoop": "long", "micros": micros}.items():
        fields = [{"name": n, "type": ["null", t]} for n, t in {"ID": "int", "at": kind, "price": "string"}.items()]
        with (agent.folder / name / "part-m-00000.avro").open("wb") as file:
            fastavro.writer(
                file, {"type": "record", "name": "t", "fields": fields}, [{"ID": 1, "at": 9, "price": "2.00"}]
            )
    spark = pyarrow.table({"at": [datetime(2020, 1, 2)], "id": [1], "price": [2.5]})
    pyarrow.parquet.write_table(
        spark, agent.folder / "spark/part-0.snappy.parquet", use_deprecated_int96_timestamps=True
    )
    (agent.folder / "text/part-m-00000").write_text("1,null,2.00,null\n")
    (agent.folder / "text/part-m-00001").write_text("")
    (agent.folder / "short/part-m-00000").write_text("1,2.00,null\n")

    for _ in range(2):
        agent.run(*(job(target_dir=name) for name in ("sqoop", "spark", "text")))

    assert avro_rows(agent.folder / "sqoop") == [(1, 9, "2.00"), *[(2, 1500, "1.50", 5)] * 2]
    assert [row["added"] for row in cat(agent, "sqoop")] == [None, 5, 5]
    assert parquet_rows(agent.folder / "spark")[1:] == [(datetime(1970, 1, 1, 0, 0, 1, 500000), 2, 1.5, 5)] * 2
    ours = pyarrow.parquet.ParquetFile(max((agent.folder / "spark").glob("part-m-*"))).schema
    assert [ours.column(i).physical_type for i in range(3)] == ["INT96", "INT64", "DOUBLE"]
    finer, shorter = agent.run(job(target_dir="micros"), job(target_dir="short"), expect=1).reports
    assert "only as a string" in finer["error"]
    assert "its text has 3 fields a line, and the source has 4 columns" in shorter["error"]


def test_a_table_of_another_program_keeps_its_types(agent, postgres, hdfs, hive, job):
    hdfs.settings["user"] = "root"
    agent.site(filesystem=hdfs.settings, hive=hive.settings)
    postgres.execute(
        'CREATE TABLE t ("Id" bigint PRIMARY KEY, added int, price numeric(20,2), day date, code text, at timestamp)',
        "INSERT INTO t VALUES (1, 5, 0.10, '2026-01-02', 'é日本', '2026-01-02 03:04:05.678')",
    )
    columns = "code varchar(3), id int, day char(10), price double, at timestamp"
    stored = {
        "text": "ROW FORMAT DELIMITED FIELDS TERMINATED BY '\\001'",
        "avro": "STORED AS AVRO",
        "parquet": "STORED AS PARQUET",
    }
    hive.execute(f"CREATE DATABASE {hive.database}", f"USE {hive.database}")
    hive.execute(
        *(f"CREATE EXTERNAL TABLE `{f}` ({columns.replace('at ', '`at` ')}) {how}" for f, how in stored.items())
    )
    jobs = [job(hive_table=f"{hive.database}.{f}") for f in FORMATS]

    agent.run(*jobs)

    row = ("é日本", 1, "2026-01-02", 0.1, datetime(2026, 1, 2, 3, 4, 5, 678000), 5)
    for name in FORMATS:
        assert described(hive, name) == f"{columns}, added int", name
        assert rows_of(hive, name) == [row], name
    agent("verify", "--source", "job0.yaml", "job1.yaml", "job2.yaml")

    postgres.execute(
        'INSERT INTO t ("Id", code, price, at) VALUES'
        " (2, 'four', NULL, NULL), (3, NULL, 123456789012345678.91, NULL),"
        f" (4, NULL, NULL, '2026-01-02 03:04:05.6789'), ({2**40}, NULL, NULL, NULL)"
    )
    refusals = {
        2: "Hive would cut it to the table's 3",
        3: "cannot be kept as double",
        4: "as timestamp(3)",
        2**40: "as int",
    }
    reports = [agent.run({**jobs[1], "where": f'"Id" = {i}'}, expect=1).report for i in refusals]
    for report, message in zip(reports, refusals.values(), strict=True):
        assert message in report["error"] and not report["published"]

    hive.execute("ALTER TABLE `parquet` CHANGE COLUMN code code string")
    agent.run({**jobs[2], "where": f'"Id" IN (2, {2**40})', "column-types": {"id": "bigint"}})
    assert [row[:2] for row in hive.query("SELECT * FROM `parquet`")] == [row[:2], ("four", 2), (None, 2**40)]
