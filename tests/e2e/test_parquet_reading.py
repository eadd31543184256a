"""`agent cat` reads the Parquet files of other writers exactly, or says why not."""

import base64
import datetime as dt
import json
import random
import uuid
from decimal import Decimal

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

ROWS = 2500
UNCERTAIN = " (uncertain calendar or zone)"


def cat(agent, path):
    """The rows, with every number as its text."""
    lines = agent("cat", path, "--format", "jsonl").stdout.split("\n")[:-1]
    return [list(json.loads(line, parse_float=str, parse_int=str).values()) for line in lines]


def types(agent, path):
    return [row["type"] for row in agent("cat", path, "--schema", "--json").reports]


def write(agent, columns, metadata=None, **options):
    path = agent.folder / f"{uuid.uuid4().hex}.parquet"
    pq.write_table(pa.table(columns, metadata=metadata), path, **options)
    return path


def parse_like(value, text):
    parsers = {
        bytes: base64.b64decode,
        dt.date: dt.date.fromisoformat,
        dt.time: dt.time.fromisoformat,
        dt.datetime: dt.datetime.fromisoformat,
    }
    return text if value is None or text is None else parsers.get(type(value), type(value))(text)


def assert_reads(agent, path, table):
    rows = cat(agent, path)
    assert len(rows) == table.num_rows
    for name, texts in zip(table.column_names, zip(*rows, strict=True), strict=True):
        values = table[name].to_pylist()
        assert list(map(parse_like, values, texts)) == values, name


@pytest.fixture(scope="module")
def table():
    """Each type twice: required with no repeats, and optional with few values and runs of NULLs."""
    rng = random.Random(4)

    def integers(low, high):
        return lambda: rng.choice([low, high, rng.randint(low, high), rng.randint(0, 9)])

    def decimals(precision, scale):
        unscaled = integers(1 - 10**precision, 10**precision - 1)
        return lambda: Decimal(f"{unscaled()}e-{scale}")

    makers = {
        pa.bool_(): lambda: rng.random() < 0.5,
        **{pa.type_for_alias(f"int{n}"): integers(-(2 ** (n - 1)), 2 ** (n - 1) - 1) for n in (8, 16, 32, 64)},
        **{pa.type_for_alias(f"uint{n}"): integers(0, 2**n - 1) for n in (8, 16, 32, 64)},
        pa.float32(): lambda: rng.randint(-4000, 4000) / 8,
        pa.float64(): lambda: rng.uniform(-1e9, 1e9),
        **{pa.decimal128(p, s): decimals(p, s) for p, s in [(1, 1), (9, 2), (18, 0), (19, 4), (38, 10)]},
        pa.decimal256(76, 40): decimals(76, 40),
        pa.string(): lambda: "雪" * rng.randint(0, 20) + str(rng.randint(0, 999))[1:],
        pa.binary(): lambda: rng.randbytes(rng.randint(0, 40)),
        pa.binary(3): lambda: rng.randbytes(3),
        pa.date32(): integers(-719162, 2932896),
        pa.time32("ms"): integers(0, 86_399_999),
        pa.time64("us"): integers(0, 86_399_999_999),
        pa.timestamp("ms"): integers(-62135596800_000, 253402300799_999),
        pa.timestamp("us"): integers(-62135596800_000000, 253402300799_999999),
    }
    columns = {}
    for kind, make in makers.items():
        columns[pa.field(f"required {kind}", kind, nullable=False)] = [make() for _ in range(ROWS)]
        few = [None, *(make() for _ in range(5))]
        columns[pa.field(f"optional {kind}", kind)] = [None if 700 < i < 1400 else rng.choice(few) for i in range(ROWS)]
    return pa.table(list(columns.values()), schema=pa.schema(list(columns)))


SMALL_PAGES = {"data_page_size": 500, "write_batch_size": 97, "row_group_size": 1111}


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"compression": "gzip", "use_dictionary": False, "write_page_checksum": True, **SMALL_PAGES},
        {"compression": "zstd", "data_page_version": "2.0", "dictionary_pagesize_limit": 900, **SMALL_PAGES},
        {"compression": "lz4", "store_decimal_as_integer": True, "write_page_index": True},
        {"compression": "brotli", "compression_level": 1},
        {"compression": "none", "data_page_version": "2.0", "write_page_checksum": True},
    ],
    ids=lambda options: options.get("compression", "default"),
)
def test_pyarrow_pages_and_codecs(agent, table, options):
    assert_reads(agent, write(agent, table, **options), table)


ENCODINGS = [
    {
        "BOOLEAN": "RLE",
        **dict.fromkeys(["INT32", "INT64"], "DELTA_BINARY_PACKED"),
        **dict.fromkeys(["BYTE_ARRAY", "FIXED_LEN_BYTE_ARRAY"], "DELTA_BYTE_ARRAY"),
    },
    {
        "BYTE_ARRAY": "DELTA_LENGTH_BYTE_ARRAY",
        **dict.fromkeys(["INT32", "INT64", "FLOAT", "DOUBLE", "FIXED_LEN_BYTE_ARRAY"], "BYTE_STREAM_SPLIT"),
    },
]


@pytest.mark.parametrize("encodings", ENCODINGS, ids=["delta", "split"])
@pytest.mark.parametrize("pages", [{}, {"data_page_version": "2.0", **SMALL_PAGES}], ids=["v1", "v2"])
def test_pyarrow_encodings(agent, table, encodings, pages):
    stored = pq.ParquetFile(write(agent, table.slice(0, 0))).schema
    chosen = {column.name: encodings.get(column.physical_type, "PLAIN") for column in stored}
    assert_reads(agent, write(agent, table, use_dictionary=False, column_encoding=chosen, **pages), table)


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_duckdb(agent, table, version):
    source = table.drop_columns([name for name in table.column_names if "decimal256" in name])
    path = agent.folder / "duck.parquet"
    duckdb.from_arrow(source).query("source", f"COPY source TO '{path}' (PARQUET_VERSION {version})")
    assert_reads(agent, path, source)


def test_types_with_no_equal_become_text(agent):
    path, key = agent.folder / "duck.parquet", str(uuid.UUID(int=2**127 + 0xABCDEF))
    values = f"""'{key}'::UUID, '{{"a": 1}}'::JSON, 'b'::ENUM('a', 'b'), INTERVAL '14 months 3 days 4.5 seconds'"""
    duckdb.execute(f"COPY (SELECT {values}) TO '{path}'")
    assert cat(agent, path) == [[key, '{"a": 1}', "b", "P14M3DT4.500S"]]
    assert types(agent, path) == ["string"] * 4


def test_types_are_widened(agent):
    kinds = {
        pa.uint8(): "smallint",
        pa.uint16(): "int",
        pa.uint32(): "bigint",
        pa.uint64(): "decimal(20,0)",
        pa.float16(): "float",
        pa.decimal256(39, 0): "string",
        pa.null(): "string",
        pa.time32("ms"): "time(3)",
        pa.timestamp("ns"): "timestamp(6)",
        pa.timestamp("ms", "UTC"): "timestamptz(3)",
    }
    path = write(agent, {str(kind): pa.nulls(2, kind) for kind in kinds})
    assert types(agent, path) == list(kinds.values())
    assert cat(agent, path) == [[None] * len(kinds)] * 2
    halves = pa.array([0xC100, 0x0400, 0x0200, 0x7C00], pa.uint16()).view(pa.float16())
    assert [float(text) for (text,) in cat(agent, write(agent, {"h": halves}))] == pytest.approx(
        [-2.5, 2**-14, 2**-15, float("inf")]
    )


@pytest.mark.parametrize("int96", [False, True])
def test_a_value_that_its_type_cannot_hold_is_shown_as_it_is(agent, int96):
    columns = {
        "stamp": pa.array([-1, 1_500_000_000], pa.timestamp("ns")),
        "clock": pa.array([1, 1_500_000_000], pa.time64("ns")),
        "day": pa.array([3_000_000, 0], pa.date32()),
        "text": pa.array([b"a\xff", b"b"]).view(pa.string()),
    }
    assert cat(agent, write(agent, columns, use_deprecated_int96_timestamps=int96)) == [
        ["1969-12-31 23:59:59.999999999", "00:00:00.000000001", "3000000 days from 1970", "a\\377"],
        ["1970-01-01 00:00:01.5", "00:00:01.5", "1970-01-01", "b"],
    ]


@pytest.mark.parametrize(
    ("keys", "day", "stamp"),
    [
        ({"version": "3.5.1"}, "1000-01-06", "1000-01-06 00:00:00.0"),
        ({"version": "3.0.1"}, "1000-01-06", "1000-01-06 00:00:00.0" + UNCERTAIN),
        ({"version": "2.4.8"}, "1000-01-01", "1000-01-06 00:00:00.0" + UNCERTAIN),
        (
            {"version": "4.0.0", "legacyDateTime": "", "legacyINT96": "", "timeZone": "UTC"},
            "1000-01-01",
            "1000-01-01 00:00:00.0",
        ),
    ],
)
def test_sparks_calendar_follows_its_footer_keys(agent, keys, day, stamp):
    columns = {"day": [dt.date(1000, 1, 6)], "stamp": [dt.datetime(1000, 1, 6)]}
    metadata = {f"org.apache.spark.{key}": value for key, value in keys.items()}
    assert cat(agent, write(agent, columns, metadata, use_deprecated_int96_timestamps=True)) == [[day, stamp]]


def write_as_hive(agent, columns, keys):
    """Hive's files are known by the name of their schema."""
    path = write(agent, columns, keys, use_deprecated_int96_timestamps=True)
    data = path.read_bytes()
    footer_size = int.from_bytes(data[-8:-4], "little") + len("hive_")
    path.write_bytes(data[:-8].replace(b"\x06schema", b"\x0bhive_schema") + footer_size.to_bytes(4, "little") + b"PAR1")
    return path


def test_hives_zone_is_undone(agent):
    stored = ["2021-01-15 12:00:00.0", "2021-07-15 12:00:00.0", "9999-07-15 12:00:00.0", "1950-01-15 12:00:00.0"]
    columns = {"stamp": list(map(dt.datetime.fromisoformat, stored))}
    for zone, hours in {"America/New_York": ["07", "08", "08"], "GMT+08:00": ["20"] * 3}.items():
        expected = [[text.replace(" 12", f" {hour}")] for text, hour in zip(stored[:3], hours, strict=True)]
        path = write_as_hive(agent, columns, {"writer.time.zone": zone})
        assert cat(agent, path) == [*expected, [stored[3] + UNCERTAIN]]
    path = write_as_hive(agent, columns, {"writer.time.zone": "Mars/Olympus"})
    assert "time zone 'Mars/Olympus'" in agent("cat", path, expect=1).stderr

    unmarked = write_as_hive(agent, {"day": [dt.date(1000, 1, 6)], "stamp": columns["stamp"][:1]}, {})
    assert types(agent, unmarked) == ["date", "timestamptz(6)"]
    assert cat(agent, unmarked) == [["1000-01-06" + UNCERTAIN, stored[0]]]


def test_hive(agent, hive, hdfs):
    """Hive 4 counts old days in the hybrid calendar, and Hive 3 does not."""
    stamps = ["2021-01-15 12:00:00.123456", "2021-07-15 12:00:00.0", "9999-07-31 23:59:59.0"]
    days = ["0001-01-01", "1582-10-04", "2021-07-15"]
    values = ", ".join(f"(-12.50, 'naive', '{day}', '{stamp}')" for day, stamp in zip(days, stamps, strict=True))
    hdfs.call("PUT", "", "SETPERMISSION", permission="777").raise_for_status()
    hive.execute(
        f"CREATE DATABASE {hive.database}",
        f"CREATE EXTERNAL TABLE {hive.database}.t (n DECIMAL(9,2), s STRING, d DATE, t TIMESTAMP) "
        f"STORED AS PARQUET LOCATION 'hdfs://localhost:8020{hdfs.root}/t'",
        f"INSERT INTO {hive.database}.t VALUES {values}, (NULL, NULL, NULL, NULL)",
    )
    agent.site(filesystem=hdfs.settings)
    expected = [["-12.50", "naive", day, stamp] for day, stamp in zip(days, stamps, strict=True)]
    assert cat(agent, hdfs.url("t")) == [*expected, [None] * 4]


def test_refusals_name_their_cause(agent):
    encrypted = agent.folder / "encrypted"
    encrypted.write_bytes(write(agent, {"id": [1]}).read_bytes().replace(b"PAR1", b"PARE"))
    assert cat(agent, agent.write("words", "PARENT\nPARENTS\nPARENTHESIS\n")) == [
        ["PARENT"],
        ["PARENTS"],
        ["PARENTHESIS"],
    ]
    changed = write(agent, {"word": ["unchanged"]}, compression="none", write_page_checksum=True)
    changed.write_bytes(changed.read_bytes().replace(b"unchanged", b"exchanged", 1))
    causes = {
        write(agent, {"id": [1], "tags": [[1]]}): "column 'tags' is nested",
        write(agent, {"point": [{"x": 1}]}): "column 'point' is nested",
        encrypted: "is encrypted",
        changed: "column 'word': the Parquet file is damaged: a page does not match its checksum",
    }
    for path, cause in causes.items():
        assert cause in agent("cat", path, expect=1).stderr
