"""Other people's readers return what the source holds, from every database by every route."""

import json
import subprocess

import duckdb

from support import sample
from support.readers import avro_rows, csv_rows, data_files, parquet_rows

FORMATS = ["parquet", "avro", "text"]


def import_all_formats(agent, source, target):
    jobs = [{"source": source, "table": "sample", "format": name, "target-dir": target(name)} for name in FORMATS]
    result = agent.run(*jobs, env={"TZ": "Europe/Berlin", "LC_ALL": "C"})
    assert [(report["rows"], report["files"]) for report in result.reports] == [(5, 4)] * 3


def test_pyarrow_duckdb_fastavro_and_avro_c(agent, database, hdfs, tmp_path):
    sample.create(database)
    import_all_formats(agent, database.source, hdfs.url)
    parquet, avro, text = (hdfs.download(name, tmp_path / name) for name in FORMATS)

    sample.assert_same(parquet_rows(parquet))
    sample.assert_same(duckdb.execute(f"FROM '{parquet}/*.parquet'").fetchall())
    sample.assert_same(avro_rows(avro))
    sample.assert_same(sample.from_text([None if v == "null" else v for v in row]) for row in csv_rows(text))
    columns = dict.fromkeys(sample.NAMES, "VARCHAR")
    options = f"columns={columns}, auto_detect=false, nullstr='null', quote='\"', escape='\"'"
    sample.assert_same(map(sample.from_text, duckdb.execute(f"FROM read_csv('{text}/part-*', {options})").fetchall()))

    lines = [line for path in data_files(avro) for line in subprocess.check_output(["avrocat", path]).splitlines()]
    records = sorted(map(json.loads, lines), key=lambda record: list(record["id"].values()))
    assert [(r["big"] and r["big"]["long"], r["label"] and r["label"]["string"]) for r in records] == [
        (row[2], row[6]) for row in sample.ROWS
    ]


def test_spark_reads_from_hdfs_and_what_it_writes_is_exported(agent, postgres, hdfs, spark):
    sample.create(postgres)
    import_all_formats(agent, postgres.source, hdfs.url)
    root = f"hdfs://localhost:8020{hdfs.root}"

    sample.assert_same(map(tuple, spark.read.parquet(f"{root}/parquet").collect()))
    sample.assert_same(map(tuple, spark.read.format("avro").load(f"{root}/avro").collect()))
    # Spark gives NULL for an empty field, whatever the marker.
    text = spark.read.csv(f"{root}/text", multiLine=True, escape='"').fillna("").replace("null", None)
    sample.assert_same(map(sample.from_text, text.collect()))

    table = spark.read.parquet(f"{root}/parquet").repartition(2)
    table.write.parquet(f"file://{agent.folder}/sparks-parquet")
    table.write.format("avro").option("compression", "xz").save(f"file://{agent.folder}/sparks-avro")
    for folder in ("sparks-parquet", "sparks-avro"):
        postgres.execute("DROP TABLE IF EXISTS back", "CREATE TABLE back (LIKE sample)")
        agent.run({"source": postgres.source, "table": "back", "export-dir": folder})
        assert postgres.query("SELECT back::text FROM back ORDER BY id") == postgres.query(
            "SELECT sample::text FROM sample ORDER BY id"
        )

    spark.sql("SELECT timestamp_micros(9089380393200000000) AS far").write.parquet(f"file://{agent.folder}/far")
    assert "9089380393200.000000000 seconds from 1970" in agent("cat", "far").stdout
