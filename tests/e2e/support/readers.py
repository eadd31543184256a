"""Reads a published folder with other people's readers. Rows are tuples, in the order of the files."""

import csv

import fastavro
import pyarrow.parquet

csv.field_size_limit(1 << 30)


def data_files(folder):
    return sorted(path for path in folder.iterdir() if not path.name.startswith((".", "_")))


def parquet_rows(folder):
    tables = [pyarrow.parquet.read_table(path) for path in data_files(folder)]
    return [row for table in tables for row in zip(*(column.to_pylist() for column in table.columns), strict=True)]


def avro_rows(folder):
    rows = []
    for path in data_files(folder):
        with path.open("rb") as file:
            rows += [tuple(record.values()) for record in fastavro.reader(file)]
    return rows


def csv_rows(folder, **dialect):
    rows = []
    for path in data_files(folder):
        with path.open(newline="", encoding="utf-8") as file:
            rows += [tuple(row) for row in csv.reader(file, **dialect)]
    return rows
