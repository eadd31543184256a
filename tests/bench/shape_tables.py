"""Tables unlike lineitem. Each row is a function of its number, which is the first column, `n`."""

from dataclasses import dataclass, field
from functools import cache

from servers import DATABASE, MARIADB, POSTGRES, Server

WORDS = "the of and to in is that for it as with was on be by at this have from or had not but what all were when we"


@dataclass(frozen=True, eq=False)
class Shape:
    name: str
    table: str
    rows: int
    columns: list[str]  # In PostgreSQL's SQL.
    mariadb_columns: list[str] = field(default_factory=list)  # With none, it is not made there.
    key: str = "n"
    partition_by: str = ""
    joined: "Shape | None" = None  # Each row goes with the row of this one whose number is in its column c0.

    def select(self) -> str:
        if not self.joined:
            return f"SELECT * FROM {self.table} t"
        theirs = ", ".join(f"j.c{i} AS j{i}" for i in range(len(self.joined.columns)))
        return f"SELECT t.*, {theirs} FROM {self.table} t JOIN {self.joined.table} j ON j.n = t.c0"


def draw(seed: int, limit: int, of: str = "n") -> str:
    return f"(hashint8extended({of}, {seed}) & 9007199254740991) % {limit}"


def mariadb_draw(seed: int, limit: int) -> str:
    return f"crc32(concat(md5(n), {seed})) % {limit}"


def mixed(count: int) -> list[str]:
    kinds = [
        "({} % 1000000)::int",
        "({} % 100000 / 100.0)::decimal(12,2)",
        "'item ' || {} % 200",
        "date '2020-01-01' + ({} % 2000)::int",
        "{} % 2 = 0",
    ]
    return [kinds[i % len(kinds)].format(draw(i, 2**40)) for i in range(count)]


def mariadb_mixed(count: int) -> list[str]:
    kinds = [
        "cast({} % 1000000 AS int)",
        "cast({} % 100000 / 100 AS decimal(12,2))",
        "concat('item ', {} % 200)",
        "date '2020-01-01' + INTERVAL {} % 2000 DAY",
        "{} % 2",
    ]
    return [kinds[i % len(kinds)].format(mariadb_draw(i, 2**32)) for i in range(count)]


def sparse(columns: list[str]) -> list[str]:
    return [f"CASE WHEN {draw(1000 + i, 20)} = 0 THEN {column} END" for i, column in enumerate(columns)]


def prose() -> str:
    """A stretch of one long text of common and rare words, with commas, quotes and line breaks."""
    common = f"(string_to_array('{WORDS}', ' '))[1 + {draw(1, len(WORDS.split()), 'w')}]"
    rare = f"translate(left(md5(({draw(2, 3000, 'w')})::text), 7), '0123456789', 'eiostnrlhu')"
    gap = f"coalesce((ARRAY[', ', ', ', '. ', '. ', E'.\\n', ' \"', '\" '])[{draw(3, 80, 'w')}], ' ')"
    word = f"CASE WHEN {draw(4, 2, 'w')} = 0 THEN {common} ELSE {rare} END || {gap}"
    text = f"(SELECT convert_to(string_agg({word}, '' ORDER BY w), 'UTF8') FROM generate_series(1, 1000000) w)"
    return f"convert_from(substr({text}, 1 + ({draw(5, 5000000)})::int, 200 + ({draw(6, 3000)})::int), 'UTF8')"


def noise() -> str:
    """From 50 to 450 kB that no codec can shrink."""
    pool = "(SELECT string_agg(sha512(int8send(w)), '' ORDER BY w) FROM generate_series(1, 500000) w)"
    return f"substr({pool}, 1 + ({draw(1, 31000000)})::int, 50000 + ({draw(2, 400000)})::int)"


FLOATS = [f"{draw(i, 2**50)} / 1e9::float8" for i in range(4)] + [
    *(f"{draw(i, 100000)} / 100::float8" for i in range(4, 8)),
    *(f"({draw(i, 2**24)} / 1e4)::float4" for i in range(8, 12)),
]
MARIADB_FLOATS = [f"{mariadb_draw(i, 2**32)} / {7 if i < 4 else 100}e0" for i in range(8)]
TIMESTAMPS = [
    *(f"timestamp '2020-01-01' + (n * 30 + {draw(i, 10**9)} / 1e6) * interval '1 s'" for i in range(4)),
    *(f"(timestamptz '2020-01-01 00:00Z' + {draw(i, 10**8)} * interval '1 s')::timestamptz(0)" for i in range(4, 8)),
]
MARIADB_TIMESTAMPS = [
    f"cast(timestamp '2020-01-01 00:00:00' + INTERVAL n * 30 + {mariadb_draw(i, 10**9)} / 1000000 SECOND"
    f" AS datetime({6 if i < 4 else 0}))"
    for i in range(8)
]
UUIDS = ["md5(n::text)::uuid", f"md5(({draw(1, 50000)})::text)::uuid", *mixed(3)]
MARIADB_UUIDS = ["cast(insert(insert(md5(n), 13, 1, '4'), 17, 1, '8') AS uuid)", *mariadb_mixed(3)]
SKEWED = "n + (n > 900000) * (n - 900000) * 1000000"

DIMENSION = Shape("dimension", "shape_dimension", 10_000, mixed(5))
ORDINARY = Shape("ordinary", "shape_ordinary", 400_000, [*mixed(14), "md5(n::text)"])
SHAPES = [
    Shape("500 columns", "shape_wide", 40_000, mixed(499), mariadb_mixed(499)),
    Shape("mostly NULLs", "shape_sparse", 500_000, sparse(mixed(80))),
    Shape("long text", "shape_prose", 100_000, [prose()]),
    Shape("floats", "shape_floats", 1_000_000, FLOATS, MARIADB_FLOATS),
    Shape("timestamps", "shape_times", 1_000_000, TIMESTAMPS, MARIADB_TIMESTAMPS),
    Shape("UUID keys", "shape_uuids", 1_000_000, UUIDS, MARIADB_UUIDS, key="c0"),
    Shape("large binaries", "shape_binaries", 600, [noise()]),
    Shape(
        "skewed keys",
        "shape_skewed",
        1_000_000,
        [SKEWED.replace(") *", ")::int *", 1), *mixed(8)],
        [SKEWED, *mariadb_mixed(8)],
        key="c0",
    ),
    Shape("200 partitions", "shape_parts", 500_000, [f"({draw(99, 200)})::int", *mixed(8)], partition_by="c0"),
    Shape("a join", "shape_facts", 700_000, [f"1 + {draw(99, DIMENSION.rows)}", *mixed(5)], joined=DIMENSION),
]


@cache
def make(server: Server, shape: Shape) -> None:
    """It appears whole or not at all: in one transaction, or under another name first."""
    if shape.joined:
        make(server, shape.joined)
    schema = DATABASE if server is MARIADB else "public"
    where = f"table_schema = '{schema}' AND table_name = '{shape.table}'"
    if server.ask(f"SELECT 1 FROM information_schema.tables WHERE {where}"):
        return
    columns = shape.columns if server is POSTGRES else shape.mariadb_columns
    select = f"SELECT n, {', '.join(f'{column} AS c{i}' for i, column in enumerate(columns))}"
    key, draft = f"PRIMARY KEY ({shape.key})", f"{shape.table}_draft"
    if server is POSTGRES:
        create = f"CREATE TABLE {shape.table} AS {select} FROM generate_series(1::bigint, {shape.rows}) n"
        server.ask(f"SET jit = off; {create}; ALTER TABLE {shape.table} ADD {key}")
        server.ask(f"VACUUM (FREEZE, ANALYZE) {shape.table}")
    else:
        numbers = f"(SELECT cast(seq AS signed) AS n FROM seq_1_to_{shape.rows}) numbers"
        create = f"CREATE OR REPLACE TABLE {draft} ({key}) {select} FROM {numbers} ORDER BY {shape.key}"
        server.ask(f"SET sql_log_bin = 0; {create}; ANALYZE TABLE {draft}; RENAME TABLE {draft} TO {shape.table}")
