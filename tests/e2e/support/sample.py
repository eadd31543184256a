"""A table of the usual types, which every database can hold, and how each reader should return it."""

import datetime as dt
from decimal import Decimal

NAMES = ["id", "small", "big", "ratio", "price", "flag", "label", "payload", "day", "clock", "moment"]
ROWS = [
    (1, -32768, -(2**63), -0.1, Decimal("-99999999.99"), True, "plain", b"\x00\xff", "1900-01-01", "00:00:00",
     "1969-12-31 23:59:59.999999"),
    (2, 32767, 2**63 - 1, 1.2345678901234567e300, Decimal("0.05"), False, 'a,"b"\nc', b"", "9999-12-31", "23:59:59",
     "2026-03-29 02:30:00"),
    (3, None, None, None, None, None, None, None, None, None, None),
    (4, 0, 0, 0.0, Decimal("0.00"), True, "größe 你好 😀", b"abc", "2024-02-29", "03:04:05", "2000-01-01 00:00:00.12"),
    (5, 7, 10**10, 100.0, Decimal("12.50"), False, "", b",\n", "1970-01-01", "12:00:00", "2038-01-19 03:14:08"),
]  # fmt: skip


def create(database, table="sample"):
    binary, timestamp = ("BYTEA", "TIMESTAMP") if database.kind == "postgres" else ("BLOB", "DATETIME(6)")
    database.execute(f"""CREATE TABLE {table} (
        id INT PRIMARY KEY, small SMALLINT, big BIGINT, ratio DOUBLE PRECISION, price DECIMAL(10,2), flag BOOLEAN,
        label VARCHAR(40), payload {binary}, day DATE, clock TIME, moment {timestamp})""")
    database.insert(table, [tuple(str(v) if isinstance(v, Decimal) else v for v in row) for row in ROWS])


def typed(row):
    """A row with its date and timestamp as objects, whether it has them as text or not."""
    *start, day, clock, moment = row
    if isinstance(day, str):
        day = dt.date.fromisoformat(day)
    if isinstance(moment, str):
        whole, _, fraction = moment.partition(".")
        moment = dt.datetime.fromisoformat(f"{whole}.{fraction:0<6}")
    return (*start, day, clock, moment)


def from_text(row):
    """Parses a row of text, as Sqoop spells it, in which a reader has already found the NULLs."""
    flag = {"true": True, "false": False, "1": True, "0": False}.__getitem__
    parsers = [int, int, int, float, Decimal, flag, str, bytes.fromhex, str, str, str]
    return tuple(None if value is None else parse(value) for parse, value in zip(parsers, row, strict=True))


def assert_same(rows):
    assert sorted(map(typed, rows), key=lambda row: row[0]) == [typed(row) for row in ROWS]
