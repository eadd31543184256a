"""Each database's types at their limits: the declaration, the type it is read as, and {literal: value}.

A value of SAME is the literal without its quotes.
"""

import math
import struct

SAME = object()
UUID = "123e4567-e89b-12d3-a456-426614174000"
TEXTS = ["", " a ", "null", "\\N", 'a,"b"', "a\nb\r\nc\r", "\x01", "a\\", "\ufeffé你好😀"]


def same(*literals):
    return dict.fromkeys(literals, SAME)


def quoted(*texts):
    return {"'" + text.replace("'", "''") + "'": text for text in texts}


def signed(bits):
    return same(str(-(2 ** (bits - 1))), str(2 ** (bits - 1) - 1))


def unsigned(bits):
    return same("0", str(2**bits - 1))


def nines(precision, scale):
    largest = ("9" * (precision - scale) or "0") + ("." + "9" * scale if scale else "")
    return same(largest, "-" + largest, f"-0.{1:0{scale}}" if scale else "-1")


def wkb(kind, layout, *numbers):
    return struct.pack(f"<IBI{layout}", 0, 1, kind, *numbers)


FLOATS = quoted("3.4028234e38", "-1.17549435e-38", "1e-45", "16777215", "1.2345678")
DOUBLES = same("1.7976931348623157e308", "-2.2250738585072014e-308", "0.30000000000000004e0", "2e23")
SPECIALS = quoted("NaN", "Infinity", "-Infinity", "-0")
DATES = quoted("0001-01-01", "1000-03-01", "1582-10-04", "1582-10-10", "1899-12-31", "2024-02-29", "9999-12-31")
SECONDS = quoted("0001-01-01 00:00:00", "1582-10-10 12:00:00", "1899-12-31 23:59:59", "2015-03-29 03:10:00")
MILLIS = quoted("0001-01-01 00:00:00.001", "1500-03-01 00:00:00", "1969-12-31 23:59:59.999", "9999-12-31 23:59:59.999")
MICROS = quoted("0001-01-01 00:00:00.000001", "1969-12-31 23:59:59.999999", "9999-12-31 23:59:59.999999")
BYTES = [b"", bytes(range(256)), b"\\N", b"YWJj", b"\0\0"]

POSTGRES_SETUP = [
    "CREATE DOMAIN price AS numeric(7,2)",
    "CREATE DOMAIN discount AS price",
    "CREATE DOMAIN moment AS timestamp(3)",
    "CREATE DOMAIN switch AS boolean",
    "CREATE TYPE mood AS ENUM ('', 'é')",
    "CREATE TYPE pair AS (a int, b text)",
]
POSTGRES = [
    ("boolean", "boolean", same("true", "false")),
    ("smallint", "smallint", signed(16)),
    ("integer", "int", signed(32)),
    ("bigint", "bigint", signed(64)),
    ("oid", "bigint", unsigned(32)),
    ("real", "float", FLOATS | SPECIALS),
    ("double precision", "double", DOUBLES | SPECIALS | quoted("5e-324")),
    *(
        (f"numeric({p},{s})", f"decimal({p},{s})", nines(p, s))
        for p, s in [(1, 0), (18, 0), (19, 4), (38, 0), (38, 38)]
    ),
    ("numeric(3,-2)", "decimal(5,0)", same("-99900")),
    ("numeric(3,5)", "decimal(5,5)", same("0.00999")),
    ("numeric(1000,500)", "string", nines(1000, 500)),
    ("numeric", "string", quoted("1.5", "0.123456789", "1.500", "NaN", "-Infinity") | {"1e5000": "1" + "0" * 5000}),
    ("money", "decimal(19,2)", quoted("-92233720368547758.08", "92233720368547758.07", "1234.50")),
    ("discount", "decimal(7,2)", nines(7, 2)),
    ("moment", "timestamp", MILLIS),
    ("switch", "boolean", same("true", "false")),
    ("text", "string", quoted(*TEXTS)),
    ("varchar(2)", "string", quoted("😀😀")),
    ("char(3)", "string", {"'é'": "é  "}),
    ('"char"', "string", quoted("x", "")),
    ("name", "string", quoted("n" * 63, "é")),
    ("bytea", "binary", {f"'\\x{value.hex()}'": value for value in BYTES}),
    ("date", "date", DATES),
    ("time", "string", quoted("00:00:00", "23:59:59.999999", "24:00:00")),
    ("timetz", "string", quoted("24:00:00-15:59", "01:02:03.000001+05:30:15")),
    ("timestamp(0)", "timestamp", SECONDS),
    ("timestamp(3)", "timestamp", MILLIS),
    ("timestamp", "timestamp", MICROS),
    (
        "timestamptz",
        "timestamp",
        {"'0001-01-01 15:59+15:59'": "0001-01-01 00:00", "'1970-01-01+02'": "1969-12-31 22:00"},
    ),
    ("interval", "string", quoted("-178000000 years", "1 year 2 mons -3 days +04:05:06.000007", "00:00:00")),
    ("interval day to second", "string", quoted("3 days 100:00:00.5")),
    ("uuid", "string", quoted(UUID)),
    ("json", "string", quoted(' {"a":1,\n"a":1e999} ', "null", '"\\u0000"')),
    ("jsonb", "string", quoted('{"é": [1.10, null]}', "null")),
    ("jsonpath", "string", quoted('$."a"[*]')),
    ("xml", "string", quoted("<a>é\n</a>")),
    ("bit(1)", "string", quoted("0", "1")),
    ("bit(70)", "string", quoted("01" * 35)),
    ("varbit", "string", quoted("", "0" * 5000)),
    ("inet", "string", quoted("10.0.0.1", "::1/64")),
    ("cidr", "string", quoted("10.0.0.0/8")),
    ("macaddr", "string", quoted("08:00:2b:01:02:03")),
    ("macaddr8", "string", quoted("08:00:2b:01:02:03:04:05")),
    ("point", "string", quoted("(0.30000000000000004,NaN)")),
    ("line", "string", quoted("{1,2,3}")),
    ("lseg", "string", quoted("[(0,0),(1,1)]")),
    ("box", "string", quoted("(1,1),(0,0)")),
    ("path", "string", quoted("[(0,0),(1,1)]")),
    ("polygon", "string", quoted("((0,0),(1,1),(1,0))")),
    ("circle", "string", quoted("<(0,0),1e+300>")),
    ("tsvector", "string", quoted("'a':1 'é':2A")),
    ("tsquery", "string", quoted("'a' & !'b'")),
    ("int8range", "string", quoted("empty", "[1,)")),
    ("tstzrange", "string", quoted('["2020-01-01 00:00:00+00",infinity)')),
    ("int4multirange", "string", quoted("{[1,2),[3,4)}")),
    ("int[]", "string", quoted("{}", "{{1,NULL},{3,4}}", "[0:1]={1,2}")),
    ("text[]", "string", quoted('{"a b","NULL",NULL,"\\""}')),
    ("bytea[]", "string", quoted('{"\\\\x00ff"}')),
    ("boolean[]", "string", quoted("{t,f}")),
    ("date[]", "string", quoted("{infinity,0001-01-01}")),
    ("mood", "string", quoted("", "é")),
    ("pair", "string", quoted("(,)", '(1,"a b")')),
    ("pg_lsn", "string", quoted("FFFFFFFF/FFFFFFFF")),
    ("tid", "string", quoted("(4294967295,65535)")),
    ("xid", "string", quoted("4294967295")),
    ("xid8", "string", quoted("18446744073709551615")),
    ("regclass", "string", quoted("pg_class")),
    ("int2vector", "string", quoted("1 2")),
]

MYSQL_SETUP = ["SET sql_mode = 'NO_BACKSLASH_ESCAPES', time_zone = '+05:30'"]
INTEGERS = [("TINYINT", 8), ("SMALLINT", 16), ("MEDIUMINT", 24), ("INT", 32), ("BIGINT", 64)]
SIGNED = ["tinyint", "smallint", "int", "int", "bigint"]
UNSIGNED = ["smallint", "int", "int", "bigint", "decimal(20,0)"]
BLOBS = {f"x'{value.hex()}'": value for value in BYTES}
MYSQL_FAMILY = [
    *((name, kind, signed(bits)) for (name, bits), kind in zip(INTEGERS, SIGNED, strict=True)),
    *((f"{name} UNSIGNED", kind, unsigned(bits)) for (name, bits), kind in zip(INTEGERS, UNSIGNED, strict=True)),
    ("TINYINT(1)", "tinyint", same("-128", "0", "1", "2", "127")),
    ("BIGINT(30) ZEROFILL", "decimal(20,0)", unsigned(64)),
    ("BIT(1)", "boolean", {"0": False, "1": True}),
    *((f"BIT({bits})", "bigint", unsigned(bits) | same("1")) for bits in (2, 8, 9, 63)),
    ("BIT(64)", "decimal(20,0)", unsigned(64)),
    ("YEAR", "smallint", same("0", "1901", "2155")),
    ("FLOAT", "float", FLOATS),
    ("FLOAT(7,2)", "float", same("12345.67")),
    ("DOUBLE", "double", DOUBLES | same("5e-324")),
    ("DOUBLE(30,2) ZEROFILL", "double", same("0.1")),
    *((f"DECIMAL({p},{s})", f"decimal({p},{s})", nines(p, s)) for p, s in [(1, 0), (18, 0), (30, 30), (38, 0)]),
    ("DECIMAL(22,5)", "decimal(22,5)", same("87658675864540185.12346", "-0.00001")),
    ("DECIMAL(38,2) UNSIGNED", "decimal(38,2)", same("9" * 36 + ".99")),
    ("DECIMAL(6,2) ZEROFILL", "decimal(6,2)", same("1.50")),
    ("DECIMAL(39,0)", "string", nines(39, 0)),
    ("DECIMAL(65,30)", "string", nines(65, 30)),
    ("CHAR(3)", "string", {"' é '": " é", "'😀😀😀'": SAME}),
    ("VARCHAR(20)", "string", quoted(*TEXTS) | {"x'610062'": "a\0b"}),
    *((name, "string", quoted("", "é" * 127)) for name in ("TINYTEXT", "TEXT", "MEDIUMTEXT", "LONGTEXT")),
    ("VARCHAR(3) CHARSET latin1", "string", {"x'e98081'": "é€\x81"}),
    ("VARCHAR(3) CHARSET ascii", "string", quoted("", "a?~")),
    ("CHAR(4) CHARSET cp1250", "string", quoted("", "ő?ž")),
    ("TEXT CHARSET tis620", "string", quoted("ไทย?")),
    ("TEXT CHARSET cp932", "string", {"x'8790' ": "≒", "x'81e0'": "≒", "'表?'": SAME}),
    ("TEXT CHARSET gbk", "string", quoted("你好")),
    *((f"VARCHAR(3) CHARSET {name}", "string", quoted("é😀")) for name in ("utf16", "utf16le", "utf32")),
    ("VARCHAR(3) CHARSET ucs2", "string", quoted("你好")),
    ("VARCHAR(3) COLLATE utf8mb4_bin", "string", quoted("é")),
    ("ENUM('2', '1', 'é')", "string", quoted("1", "é") | {"'none'": ""}),
    ("ENUM('ž') CHARSET cp1250", "string", quoted("ž")),
    ("SET('x', 'y')", "string", quoted("", "x,y")),
    ("JSON", "string", quoted('{"é": [18446744073709551615, "😀"]}', "null")),
    ("BINARY(4)", "binary", {"x'00ff'": b"\0\xff\0\0"}),
    *((name, "binary", BLOBS) for name in ("VARBINARY(300)", "BLOB", "LONGBLOB")),
    ("GEOMETRY", "binary", {"POINT(0.1, -2)": wkb(1, "dd", 0.1, -2)}),
    ("LINESTRING", "binary", {"LINESTRING(POINT(0, 1), POINT(2, 3))": wkb(2, "Idddd", 2, 0, 1, 2, 3)}),
    ("DATE", "date", DATES),
    ("TIME", "string", quoted("-838:59:59", "838:59:59", "00:00:00", "25:00:00")),
    ("TIME(6)", "string", quoted("-00:00:00.000001", "838:59:58.999999", "-24:00:00")),
    ("DATETIME", "timestamp", SECONDS),
    ("DATETIME(3)", "timestamp", MILLIS),
    ("DATETIME(6)", "timestamp", MICROS),
    ("TIMESTAMP NULL", "timestamp", {"'1970-01-01 05:30:01'": "1970-01-01 00:00:01"}),
    ("TIMESTAMP(6) NULL", "timestamp", {"'2038-01-19 08:44:07.999999'": "2038-01-19 03:14:07.999999"}),
]
MARIADB = [
    *MYSQL_FAMILY,
    ("DECIMAL(38,38)", "decimal(38,38)", nines(38, 38)),
    ("UUID", "string", quoted(UUID)),
    ("INET4", "string", quoted("255.255.255.255")),
    ("INET6", "string", quoted("::ffff:1.2.3.4")),
    ("TEXT COMPRESSED", "string", quoted("é" * 2000)),
]
MYSQL = [
    *MYSQL_FAMILY,
    ("TEXT CHARSET gb18030", "string", quoted("你好😀\ufffd?")),
    ("VECTOR(2)", "binary", {"STRING_TO_VECTOR('[1.5, -2]')": struct.pack("<ff", 1.5, -2)}),
]

SQLITE = [
    *((name, "bigint", signed(64) | {"'12'": 12, "3.0": 3}) for name in ("INTEGER", "TINYINT", "UNSIGNED BIG INT")),
    ("BOOLEAN", "boolean", {"0": False, "1": True, "'TRUE'": True}),
    ("REAL", "double", {"9e999": math.inf, "-9e999": -math.inf, "0.1 + 0.2": 0.1 + 0.2, "pow(2, -1074)": 5e-324}),
    ("FLOAT", "double", {"pow(2, 1023) * (2 - pow(2, -52))": 1.7976931348623157e308, "1 / 3.0": 1 / 3, "7": 7}),
    ("DECIMAL(19,0)", "decimal(19,0)", signed(64)),
    ("DECIMAL(22,5)", "decimal(22,5)", {"-0.00001": SAME, "12": "12.00000", "1234567890.12345": SAME}),
    ("NUMERIC", "string", same("1.5", "9223372036854775807", "'abc'") | {"1e30": "1.0E30"}),
    ("TEXT", "string", quoted(*TEXTS, "X'00'") | {"'a' || char(0) || 'b'": "a\0b"}),
    ("VARCHAR(2)", "string", quoted("é" * 5000) | {"x'c3a9'": "é", "12": SAME}),
    ("", "string", same("1", "'a'") | {"0.1 + 0.2": "0.30000000000000004"}),
    ("BLOB", "binary", BLOBS | {"'é'": "é".encode(), "12": b"12"}),
    *((name, "string", quoted(UUID)) for name in ("UUID", "JSON", "POINT")),
    ("DATE", "date", DATES | {"'2020-01-02 00:00:00'": "2020-01-02"}),
    ("TIME", "string", quoted("00:00:00", "100:00:00.000001") | {"'12:30'": "12:30:00"}),
    ("DATETIME", "timestamp", SECONDS | MICROS | {"'2020-01-02T03:04Z'": "2020-01-02 03:04", "'2020-01-02'": SAME}),
    ("TIMESTAMPTZ", "timestamp", {"'1970-01-01 00:00:00+02:00'": "1969-12-31 22:00"}),
]

SETUP = {"postgres": POSTGRES_SETUP, "mariadb": MYSQL_SETUP, "mysql": MYSQL_SETUP, "sqlite": []}
COLUMNS = {"postgres": POSTGRES, "mariadb": MARIADB, "mysql": MYSQL, "sqlite": SQLITE}


def create(database, columns):
    """Makes table t with a key, and columns c1, c2 and so on, padded with NULLs. Returns the types and the rows."""
    cells = [list(values.items()) for _, _, values in columns]
    rows = [
        [(str(n), n), *(column[n] if n < len(column) else ("NULL", None) for column in cells)]
        for n in range(max(map(len, cells)) + 1)
    ]
    definitions = ", ".join(f"c{i} {column[0]}" for i, column in enumerate(columns, 1))
    database.execute(
        *SETUP[database.kind],
        f"CREATE TABLE t (id BIGINT PRIMARY KEY, {definitions})",
        *(f"INSERT INTO t VALUES ({', '.join(literal for literal, _ in row)})" for row in rows),
    )
    values = [[literal.strip("'") if value is SAME else value for literal, value in row] for row in rows]
    return ["bigint", *(kind for _, kind, _ in columns)], values
