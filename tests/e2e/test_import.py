"""What an import makes of a target: folders, formats, appends and column names."""

import fastavro
import pyarrow.parquet
import pytest

from support.readers import csv_rows, data_files, parquet_rows


@pytest.fixture
def job(postgres):
    postgres.execute(f"CREATE TABLE t AS SELECT n AS id, 'row ' || n AS name FROM {postgres.series(1000)}")
    return {"source": postgres.source, "table": "t", "target-dir": "out"}


def names(folder):
    return [path.name for path in data_files(folder)]


def test_warehouse_dir_gets_a_folder_named_after_the_table(agent, job, postgres, hdfs):
    postgres.execute("CREATE SCHEMA s", 'CREATE TABLE s."50% Off" AS TABLE t', 'CREATE TABLE "../x" AS TABLE t')
    job = {"source": job["source"], "warehouse-dir": hdfs.url("w")}
    result = agent.run({**job, "table": "t"}, {**job, "table": 's."50% Off"'}, {**job, "table": '"../x"'}, expect=1)
    assert hdfs.names("") == ["w"]
    assert hdfs.names("w") == ["50% Off", "t"]
    assert hdfs.names("w/t") == [".agent", "_SUCCESS", *(f"part-m-0000{i}" for i in range(4))]
    assert "target-dir" in result.reports[2]["error"]


def test_format_and_codec_default_to_the_targets(agent, job):
    agent.run({**job, "format": "parquet", "compression": "zstd", "mappers": 1})
    agent.run({**job, "append": True, "mappers": 1})
    files = data_files(agent.folder / "out")
    assert [pyarrow.parquet.read_metadata(f).row_group(0).column(0).compression for f in files] == ["ZSTD"] * 2
    agent.run({**job, "delete-target": True})
    assert len(parquet_rows(agent.folder / "out")) == 1000


def test_append_keeps_the_targets_delimiters(agent, job):
    agent.run({**job, "text": {"field-delimiter": "|"}, "where": "id = 1", "mappers": 1})
    agent.run({**job, "append": True, "where": "id = 2"})
    agent.run({**job, "append": True, "where": "id < 0"})
    assert names(agent.folder / "out") == ["part-m-00000", "part-m-00001"]
    assert csv_rows(agent.folder / "out", delimiter="|") == [("1", "row 1"), ("2", "row 2")]


def test_append_refuses_files_that_would_not_read_together(agent, job):
    agent.run(job)
    before = csv_rows(agent.folder / "out")
    changes = [
        ({"format": "avro"}, "it holds text files"),
        ({"text": {"null-string": "NULL"}}, "NULL markers"),
        ({"columns": ["id"]}, "column 'name' is in its files, but not in the source"),
    ]
    result = agent.run(*({**job, "append": True, **change} for change, _ in changes), expect=1)
    for report, (_, cause) in zip(result.reports, changes, strict=True):
        assert cause in report["error"]
    assert csv_rows(agent.folder / "out") == before


def test_an_empty_result_still_has_its_columns(agent, job):
    report = agent.run({**job, "where": "id < 0", "format": "parquet"}).report
    table = pyarrow.parquet.read_table(agent.folder / "out")
    assert (report["rows"], table.num_rows, table.column_names) == (0, 0, ["id", "name"])


def test_names_are_made_distinct_and_fit_for_the_format(agent, postgres):
    source = ["a b", "a_b", "Id", "id", "1st", "größe", "名前", "a-b"]
    query = "SELECT " + ", ".join(f'{i} AS "{name}"' for i, name in enumerate(source)) + " WHERE $CONDITIONS"
    job = {"source": postgres.source, "query": query, "mappers": 1}
    agent.run({**job, "format": "parquet", "target-dir": "p"}, {**job, "format": "avro", "target-dir": "a"})

    kept = ["a b", "a_b", "Id", "id_2", "1st", "größe", "名前", "a-b"]
    assert pyarrow.parquet.read_table(agent.folder / "p").to_pylist() == [{name: i for i, name in enumerate(kept)}]
    plain = ["a_b_2", "a_b", "Id", "id_2", "_1st", "grosse", "u540du524d", "a_b_3"]
    with (agent.folder / "a/part-m-00000.avro").open("rb") as file:
        assert list(fastavro.reader(file)) == [{name: i for i, name in enumerate(plain)}]


def test_a_value_that_cannot_be_kept_names_its_row_and_publishes_nothing(agent, postgres):
    postgres.execute("CREATE TABLE t (id int PRIMARY KEY, d date)", "INSERT INTO t VALUES (1, now()), (7, 'infinity')")
    report = agent.run({"source": postgres.source, "table": "t", "target-dir": "out"}, expect=1).report
    assert "table 't': column 'd', row with id = 7: 'infinity' cannot be kept as date\nhint: " in report["error"]
    assert not list(agent.folder.glob("out/[!.]*"))


@pytest.mark.parametrize("file_format", ["parquet", "avro", "text"])
def test_memory_does_not_grow_with_the_rows(agent, postgres, hdfs, file_format):
    def peak(rows):
        query = f"SELECT n, repeat(md5(n::text), 8) FROM {postgres.series(rows)} WHERE $CONDITIONS"
        job = {"source": postgres.source, "query": query, "mappers": 1, "target-dir": hdfs.url(str(rows))}
        result, megabytes = agent.run_measured({**job, "format": file_format, "compression": "none"})
        assert result.report["rows"] == rows
        return megabytes

    small, large = peak(150_000), peak(600_000)
    assert large < min(small + 5, 64)
