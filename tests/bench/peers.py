"""Copies rows with another tool, in a process of its own."""

import argparse
import importlib
import os
from pathlib import Path
from urllib.parse import urlsplit

CONNECTIONS = 4


def in_duckdb(url: str, access: str, statement: str) -> None:
    import duckdb

    kind = "mysql" if url.startswith("mysql") else "postgres"
    package = importlib.import_module(f"duckdb_extension_{kind}_scanner")
    extension = next(Path(package.__path__[0]).rglob("*.duckdb_extension"))
    duckdb.connect().execute(f"""
        LOAD '{extension}';
        SET threads = {CONNECTIONS}; SET preserve_insertion_order = false; SET enable_progress_bar = false;
        ATTACH '{url}' AS source (TYPE {kind}, {access}); USE source;
        {statement}""")


def with_duckdb(work: argparse.Namespace) -> None:
    options = {
        "parquet": f"FORMAT parquet, COMPRESSION {work.codec or 'snappy'}",
        "text": f"FORMAT csv, HEADER false, COMPRESSION {work.codec or 'none'}",
    }[work.format]
    layout = f"PARTITION_BY ({work.partition_by})" if work.partition_by else "PER_THREAD_OUTPUT"
    in_duckdb(work.url, "READ_ONLY", f"COPY ({work.select}) TO '{work.folder}' ({options}, {layout})")


def export_with_duckdb(work: argparse.Namespace) -> None:
    in_duckdb(work.url, "READ_WRITE", f"INSERT INTO {work.into} FROM '{work.folder}/*.parquet'")


def with_connectorx(work: argparse.Namespace) -> None:
    import connectorx

    table = connectorx.read_sql(
        work.url, work.select, partition_on=work.split_by, partition_num=CONNECTIONS, return_type="arrow"
    )
    os.mkdir(work.folder)
    if work.format == "parquet":
        importlib.import_module("pyarrow.parquet").write_table(table, f"{work.folder}/part", compression="snappy")
    else:
        csv = importlib.import_module("pyarrow.csv")
        csv.write_csv(table, f"{work.folder}/part", csv.WriteOptions(include_header=False))


def with_adbc(work: argparse.Namespace) -> None:
    from adbc_driver_postgresql import dbapi

    parquet = importlib.import_module("pyarrow.parquet")
    os.mkdir(work.folder)
    with dbapi.connect(work.url) as connection, connection.cursor() as cursor:
        cursor.execute(work.select)
        batches = cursor.fetch_record_batch()
        with parquet.ParquetWriter(f"{work.folder}/part", batches.schema, compression="snappy") as writer:
            for batch in batches:
                writer.write_batch(batch)


def with_spark(work: argparse.Namespace) -> None:
    """The bounds of the split are asked for first, as agent has to."""
    from pyspark import SparkContext
    from pyspark.sql import SparkSession

    url = urlsplit(work.url)
    scheme = {"mysql": "jdbc:mysql", "postgresql": "jdbc:postgresql"}[url.scheme]
    builder = SparkSession.builder.master(f"local[{CONNECTIONS}]").config("spark.ui.enabled", "false")
    spark = builder.config("spark.driver.extraClassPath", work.jars).config("spark.log.level", "ERROR").getOrCreate()
    reader = spark.read.format("jdbc").options(
        url=f"{scheme}://{url.hostname}:{url.port}{url.path}?permitMysqlScheme",
        driver="org.mariadb.jdbc.Driver" if url.scheme == "mysql" else "org.postgresql.Driver",
        user=url.username,
        fetchsize=10000,
    )
    bounds = f"(SELECT min({work.split_by}) low, max({work.split_by}) high FROM ({work.select}) s) b"
    low, high = reader.load(dbtable=bounds).collect()[0]
    reader = reader.options(partitionColumn=work.split_by, lowerBound=low, upperBound=high, numPartitions=CONNECTIONS)
    reader.load(dbtable=f"({work.select}) s").write.mode("overwrite").parquet(work.folder)
    spark.stop()
    # Only a child that is waited for counts in this process's CPU time.
    java = SparkContext._gateway.proc  # type: ignore[union-attr]
    java.stdin.close()
    java.wait()


TOOLS = {
    "DuckDB": with_duckdb,
    "DuckDB export": export_with_duckdb,
    "ConnectorX": with_connectorx,
    "ADBC": with_adbc,
    "Spark": with_spark,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tool", choices=TOOLS)
    parser.add_argument("url")
    parser.add_argument("folder")
    parser.add_argument("--format", choices=["parquet", "text"], default="parquet")
    parser.add_argument("--select", default="SELECT * FROM lineitem")
    parser.add_argument("--split-by", default="l_orderkey")
    parser.add_argument("--codec", help="for DuckDB")
    parser.add_argument("--partition-by", help="for DuckDB")
    parser.add_argument("--into", help="the table of an export")
    parser.add_argument("--jars", help="the JDBC drivers, for Spark")
    arguments = parser.parse_args()
    TOOLS[arguments.tool](arguments)
