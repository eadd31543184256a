"""Text and Avro files from other people's writers, read with `agent cat`."""

import base64
import bz2
import gzip
import io
import json
import struct
import uuid
import zlib
from datetime import UTC, date, datetime, time
from decimal import Decimal

import cramjam
import fastavro
import pyarrow
import pyarrow.csv
import pytest
import zstandard

from support.program import OPTIMISED_PROGRAM

STRINGS = ["plain", "", "a,b", '"', "two\nlines", "ends in CR\r", "crlf\r\n", "back\\slash", "é😀", "null", " "]


def cat(agent, path, *options):
    # JSON lines end only at LF, whatever else Python takes for a line break.
    lines = agent("cat", path, "--format", "jsonl", *options).stdout.split("\n")[:-1]
    return [tuple(json.loads(line, parse_float=Decimal).values()) for line in lines]


def hadoop_frames(compress):
    """Each frame has two pieces, and an empty frame comes last."""

    def frame(content):
        pieces = [bytes(compress(piece)) for piece in (content[:1000], content[1000:]) if piece]
        return struct.pack(">I", len(content)) + b"".join(struct.pack(">I", len(piece)) + piece for piece in pieces)

    return lambda data: b"".join(frame(data[at : at + 200_000]) for at in range(0, len(data), 200_000)) + frame(b"")


TEXT_CODECS = {
    "": bytes,
    ".gz": gzip.compress,
    ".zst": zstandard.compress,
    ".bz2": bz2.compress,
    ".deflate": zlib.compress,
    ".snappy": hadoop_frames(cramjam.snappy.compress_raw),
    ".lz4": hadoop_frames(lambda data: cramjam.lz4.compress_block(data, store_size=False)),
}


@pytest.mark.parametrize("extension", TEXT_CODECS)
def test_csv_from_pyarrow_in_several_streams(agent, extension):
    rows = [(str(i), STRINGS[i % len(STRINGS)]) for i in range(40_000)]
    text = io.BytesIO()
    pyarrow.csv.write_csv(pyarrow.table(list(zip(*rows, strict=True)), names=["id", "a,b"]), text)
    data = text.getvalue()
    packed = b"".join(TEXT_CODECS[extension](part) for part in (data[:1001], b"", data[1001:]))
    path = agent.folder / f"rows.csv{extension}"
    path.write_bytes(packed)
    assert cat(agent, path, "--header") == rows

    path.write_bytes(packed[:-9])
    assert "line " in agent("cat", path, expect=1).stderr


def logical(base, meaning, **more):
    return {"type": base, "logicalType": meaning, **more}


MOMENT = datetime(1969, 12, 31, 23, 59, 59, 123456)
IDENTIFIER = uuid.UUID("12345678-9abc-def0-1234-56789abcdef0")
LONG_NUMBER = "-" + "1234567890" * 5 + ".12345"

# Avro's type, a value, then our type and the value as it is printed.
AVRO_COLUMNS = [
    ("boolean", True, "boolean", True),
    ("int", -(2**31), "int", -(2**31)),
    ("long", 2**63 - 1, "bigint", 2**63 - 1),
    ("float", 0.1, "float", Decimal("0.1")),
    ("double", -1e300, "double", Decimal("-1e300")),
    ("string", "é\0\n", "string", "é\0\n"),
    ("bytes", b"\xff\0", "binary", "/wA="),
    ({"type": "enum", "name": "Suit", "symbols": ["A", "B"]}, "B", "string", "B"),
    ("Suit", "A", "string", "A"),
    ({"type": "fixed", "name": "Pair", "namespace": "other", "size": 2}, b"ab", "binary", "YWI="),
    ("other.Pair", b"cd", "binary", "Y2Q="),
    (logical("bytes", "decimal", precision=5, scale=2), Decimal("-1.29"), "decimal(5,2)", Decimal("-1.29")),
    (logical("fixed", "decimal", name="D", size=20, precision=38), Decimal(1 - 10**38), "decimal(38,0)", 1 - 10**38),
    (logical("bytes", "decimal", precision=65, scale=5), Decimal(LONG_NUMBER), "string", LONG_NUMBER),
    (logical("int", "date"), date(1, 1, 1), "date", "0001-01-01"),
    (logical("int", "time-millis"), time(1, 2, 3, 4000), "time(3)", "01:02:03.004"),
    (logical("long", "time-micros"), MOMENT.time(), "time(6)", "23:59:59.123456"),
    (logical("long", "timestamp-millis"), -877, "timestamptz(3)", "1969-12-31 23:59:59.123"),
    (logical("long", "timestamp-micros"), MOMENT.replace(tzinfo=UTC), "timestamptz(6)", str(MOMENT)),
    (logical("long", "timestamp-nanos"), -876544000, "timestamptz(6)", str(MOMENT)),
    (logical("long", "local-timestamp-millis"), -877, "timestamp(3)", "1969-12-31 23:59:59.123"),
    (logical("long", "local-timestamp-micros"), -876544, "timestamp(6)", str(MOMENT)),
    (logical("string", "uuid"), IDENTIFIER, "string", str(IDENTIFIER)),
    (logical("fixed", "uuid", name="U", size=16), IDENTIFIER.bytes, "string", str(IDENTIFIER)),
    (logical("fixed", "duration", name="T", size=12), struct.pack("<3I", 14, 3, 4500), "string", "P14M3DT4.500S"),
]


def write_avro(path, types, rows, **options):
    fields = [{"name": f"c{i}", "type": kind} for i, kind in enumerate(types)]
    records = ({f"c{i}": value for i, value in enumerate(row)} for row in rows)
    with path.open("wb") as file:
        fastavro.writer(file, {"type": "record", "name": "shop.Row", "fields": fields}, records, **options)
    return path


@pytest.mark.parametrize("codec", ["null", "deflate", "snappy", "zstandard", "bzip2", "xz"])
def test_every_avro_type_from_fastavro(agent, codec):
    types, values, our_types, printed = zip(*AVRO_COLUMNS, strict=True)
    shapes = [[kind, ["null", kind], [kind, "null"]][i % 3] for i, kind in enumerate(types)]

    def with_nulls(row):
        return tuple(None if i % 3 else value for i, value in enumerate(row))

    rows = [values, with_nulls(values)] * 200
    path = write_avro(agent.folder / "rows.avro", shapes, rows, codec=codec, sync_interval=3000)
    assert cat(agent, path, "--schema") == [(f"c{i}", name) for i, name in enumerate(our_types)]
    assert cat(agent, path) == [printed, with_nulls(printed)] * 200

    path.write_bytes(path.read_bytes()[:-1])
    assert "the file is cut" in agent("cat", path, expect=1).stderr


def test_a_nested_column_is_refused_by_name(agent):
    path = write_avro(agent.folder / "rows.avro", ["int", {"type": "array", "items": "int"}], [(1, [2])])
    assert "column 'c1': it is an array" in agent("cat", path, expect=1).stderr


def test_avro_before_version_1_3_is_named(agent):
    assert "Avro 1.2 or older" in agent("cat", agent.write("old", "Obj\0" + "x" * 40), expect=1).stderr


def test_files_from_hive(agent, hive4, hdfs):
    """Hadoop's own codecs compress the text here."""
    agent.site(filesystem=hdfs.settings)
    hdfs.call("PUT", "", "SETPERMISSION", permission="777").raise_for_status()
    row = (
        "SELECT 1 AS i, CAST(NULL AS STRING) AS n, CAST('é' AS VARCHAR(3)) AS v, CAST(-1.5 AS DECIMAL(20,2)) AS d, "
        "DATE '2020-02-29' AS dt, CAST('abc' AS BINARY) AS b"
    )
    binary = base64.b64encode(b"abc").decode()
    hive4.execute(f"CREATE DATABASE {hive4.database}", f"USE {hive4.database}")
    hive4.execute(f"CREATE EXTERNAL TABLE a STORED AS AVRO LOCATION '{hdfs.path('avro')}' AS {row}")
    assert cat(agent, hdfs.url("avro")) == [(1, None, "é", Decimal("-1.5"), "2020-02-29", binary)]

    hive4.execute("SET hive.exec.compress.output=true")
    for codec, extension in [("DefaultCodec", ".deflate"), ("SnappyCodec", ".snappy"), ("BZip2Codec", ".bz2")]:
        hive4.execute(
            f"SET mapreduce.output.fileoutputformat.compress.codec=org.apache.hadoop.io.compress.{codec}",
            f"INSERT OVERWRITE DIRECTORY '{hdfs.path(codec)}' {row}",
        )
        assert any(name.endswith(extension) for name in hdfs.names(codec))
        assert cat(agent, hdfs.url(codec)) == [("1", None, "é", "-1.50", "2020-02-29", binary)]


@pytest.mark.parametrize("name", ["rows.csv", "rows.csv.zst", "rows.avro"])
def test_memory_follows_the_largest_record(agent, name):
    path, peak = agent.folder / name, agent.folder / "peak"
    timed = ("/usr/bin/time", "--format=%M", f"--output={peak}", "sh", "-c", '"$0" "$@" | wc -c', OPTIMISED_PROGRAM)
    for size, count, limit in [(1000, 100_000, 40e6), (200_000_000, 1, 700e6)]:
        if name.endswith(".avro"):
            write_avro(path, ["string"], [("x" * size,)] * count, codec="snappy")
        else:
            path.write_bytes(TEXT_CODECS[name.removeprefix("rows.csv")]((b"x" * size + b"\n") * count))
        printed = agent.wait(agent.start("cat", path, "--format", "jsonl", program=timed)).stdout
        path.unlink()
        assert int(printed) == count * (size + len('{"c0":""}\n') + (not name.endswith(".avro")))
        assert int(peak.read_text()) * 1024 < limit
