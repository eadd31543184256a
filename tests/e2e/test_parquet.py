"""Parquet's own features, as pyarrow and DuckDB see them."""

import math
import random
import re
from datetime import date, datetime, timedelta
from decimal import Decimal

import duckdb
import pyarrow.parquet

from support.readers import data_files

CODECS = {"snappy": "SNAPPY", "none": "UNCOMPRESSED", "gzip": "GZIP", "zstd": "ZSTD"}


def import_files(agent, postgres, codecs=("snappy",)):
    job = {"source": postgres.source, "query": "SELECT * FROM t", "format": "parquet", "mappers": 1}
    agent.run(*({**job, "compression": codec, "target-dir": codec} for codec in codecs))
    return [data_files(agent.folder / codec)[0] for codec in codecs]


def open_file(path):
    return pyarrow.parquet.ParquetFile(path, page_checksum_verification=True)


def assert_both_read(path, rows):
    columns = [column.to_pylist() for column in open_file(path).read().columns]
    assert list(zip(*columns, strict=True)) == rows
    assert duckdb.execute(f"FROM '{path}'").fetchall() == rows


def random_decimal(rng, precision):
    return lambda: Decimal(f"{rng.randrange(1 - 10**precision, 10**precision)}e-{precision // 2}")


def value_makers(rng):
    return {
        "boolean": lambda: rng.random() < 0.5,
        "smallint": lambda: rng.randrange(-(2**15), 2**15),
        "int": lambda: rng.randrange(-(2**31), 2**31),
        "bigint": lambda: rng.randrange(-(2**63), 2**63),
        "real": lambda: rng.randrange(-9999, 9999) / 8,
        "float8": lambda: rng.gauss(0, 1e9),
        "varchar": lambda: "".join(rng.choices("ab", k=rng.randrange(8))),
        "text": lambda: "".join(rng.choices("az\x7fé€😀", k=rng.randrange(17))),
        "bytea": lambda: rng.randbytes(rng.randrange(65)),
        "date": lambda: date.fromordinal(rng.randint(1, date.max.toordinal())),
        "timestamp": lambda: datetime.min + timedelta(microseconds=rng.randrange(3 * 10**17)),
        **{f"numeric({p},{p // 2})": random_decimal(rng, p) for p in (2, 7, 18, 19, 38)},
    }


def random_column(rng, make, count, null_share, varied_from):
    few, longest_run, values = [make() for _ in range(rng.choice([1, 5, 300]))], rng.choice([1, 1, 40]), []
    while len(values) < count:
        value = make() if len(values) >= varied_from else rng.choice(few)
        values += [None if rng.random() < null_share else value] * rng.randint(1, longest_run)
    return values[:count]


def test_random_table_in_every_codec(agent, postgres):
    rng, count = random.Random(1), 6000
    shapes = [(0, 0), (0, count), (0.3, count // 2), (0.99, 0)]
    kinds = [(kind, make, shape) for kind, make in value_makers(rng).items() for shape in shapes]
    columns = [random_column(rng, make, count, *shape) for _, make, shape in kinds]
    rows = list(zip(*columns, strict=True))
    postgres.execute(f"CREATE TABLE t ({', '.join(f'c{i} {kind[0]}' for i, kind in enumerate(kinds))})")
    with postgres.connection.cursor().copy("COPY t FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)

    stored = postgres.query("SELECT * FROM t ORDER BY ctid")
    for path, codec in zip(import_files(agent, postgres, CODECS), CODECS.values(), strict=True):
        assert_both_read(path, stored)
        group = open_file(path).metadata.row_group(0)
        for i, values in enumerate(columns):
            chunk, present = group.column(i), [value for value in values if value is not None]
            assert (chunk.compression, chunk.statistics.null_count) == (codec, count - len(present))
            assert (chunk.statistics.min, chunk.statistics.max) == (
                min(present, default=None),
                max(present, default=None),
            )


def test_a_small_chunk_has_a_dictionary_only_if_that_saves_room(agent, postgres):
    kinds = ["{}", "md5({}::text)", "({} / 7.0)::numeric(30,5)", "({} / 7.0)::numeric(9,2)", "{}::real"]
    varied, few = ([kind.format(value) for kind in kinds] for value in ("nullif(n % 990, 5)", "(n % 9)"))
    columns = ", ".join(f"{column} AS c{i}" for i, column in enumerate(varied + few))
    postgres.execute(f"CREATE TABLE t AS SELECT {columns} FROM {postgres.series(1000)}")
    (path,) = import_files(agent, postgres)
    assert_both_read(path, postgres.query("SELECT * FROM t ORDER BY ctid"))
    group = open_file(path).metadata.row_group(0)
    assert [group.column(i).has_dictionary_page for i in range(10)] == [False] * 5 + [True] * 5
    assert (group.column(0).statistics.min, group.column(0).statistics.max) == (0, 989)


def test_row_groups_and_a_dictionary_that_overflows(agent, postgres):
    postgres.execute(
        "CREATE TABLE t AS SELECT n, n % 7 AS few, (n * (n >= 10000)::int)::numeric(30) AS late,"
        f" NULL::text AS nothing, repeat(md5(n::text), 10) AS wide FROM {postgres.series(70000)}"
    )
    (path,) = import_files(agent, postgres, ["none"])
    assert_both_read(path, postgres.query("SELECT * FROM t ORDER BY ctid"))

    metadata = open_file(path).metadata
    first, second = map(metadata.row_group, range(metadata.num_row_groups))
    assert sum(first.column(i).total_compressed_size for i in range(5)) >= 16 << 20
    encodings = [set(first.column(i).encodings) - {"RLE"} for i in range(3)]
    assert encodings == [{"PLAIN"}, {"PLAIN_DICTIONARY"}, {"PLAIN", "PLAIN_DICTIONARY"}]
    assert not second.column(2).has_dictionary_page
    assert (first.column(2).statistics.min, first.column(2).statistics.max) == (0, first.num_rows)
    assert (second.column(0).statistics.min, second.column(0).statistics.max) == (first.num_rows + 1, 70000)
    assert (second.column(3).statistics.null_count, second.column(3).statistics.has_min_max) == (second.num_rows, False)


def test_bounds_never_exclude_a_value(agent, postgres):
    postgres.execute("CREATE TABLE t (nan float8, zero float8, long text, stuck text, top bytea)")
    postgres.insert("t", [(value, 0.0, "€" * 30, "a" + "ÿ" * 40, b"\xff" * 70) for value in (1.0, math.nan)])
    (path,) = import_files(agent, postgres)
    nan, zero, long, stuck, top = (open_file(path).metadata.row_group(0).column(i).statistics for i in range(5))
    assert not nan.has_min_max and not top.has_min_max
    assert (str(zero.min), str(zero.max)) == ("-0.0", "0.0")
    assert (long.min, long.max) == ("€" * 21, "€" * 20 + "\u20ad")
    assert (stuck.min, stuck.max) == ("a" + "ÿ" * 31, "b")
    assert duckdb.execute(f"SELECT count(*) FROM '{path}' WHERE nan > 5 AND long = ?", ["€" * 30]).fetchone() == (1,)


def test_a_file_with_no_rows_has_its_schema_and_footer_keys(agent, postgres):
    postgres.execute("CREATE TABLE t (a smallint, b numeric(9,2), c numeric(10,2), d timestamptz, e time)")
    (path,) = import_files(agent, postgres)
    assert_both_read(path, [])
    file = open_file(path)
    types = ["int16", "decimal128(9, 2)", "decimal128(10, 2)", "timestamp[us]", "string"]
    assert list(map(str, file.schema_arrow.types)) == types
    assert [file.schema.column(i).length for i in (1, 2)] == [4, 5]
    converted = duckdb.execute(f"SELECT converted_type FROM parquet_schema('{path}') OFFSET 1").fetchall()
    assert converted == [("INT_16",), ("DECIMAL",), ("DECIMAL",), ("TIMESTAMP_MICROS",), ("UTF8",)]
    assert re.fullmatch(r"agent version \d+\.\d+\.\d+ \(build \S+\)", file.metadata.created_by)
    assert file.metadata.metadata == {
        b"writer.time.zone": b"UTC",
        b"writer.date.proleptic": b"true",
        b"writer.zone.conversion.legacy": b"false",
    }
