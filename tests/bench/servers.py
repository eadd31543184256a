"""The benchmark's tables, loaded once into the servers of tests/cluster."""

import subprocess
import sys
from dataclasses import dataclass
from itertools import pairwise

DATABASE = "bench"
LINEITEM_ROWS = 6_001_215
LINEITEM_COLUMNS = """
    l_orderkey bigint NOT NULL, l_partkey int, l_suppkey int, l_linenumber int NOT NULL,
    l_quantity decimal(15,2), l_extendedprice decimal(15,2), l_discount decimal(15,2), l_tax decimal(15,2),
    l_returnflag varchar(1), l_linestatus varchar(1), l_shipdate date, l_commitdate date, l_receiptdate date,
    l_shipinstruct varchar(25), l_shipmode varchar(10), l_comment varchar(44)"""
KEY = "PRIMARY KEY (l_orderkey, l_linenumber)"
LINEITEM_TEXT = f"{sys.prefix}/bin/tpchgen-cli -s 1 --tables lineitem --stdout | sed 's/|$//'"


@dataclass(frozen=True)
class Server:
    name: str
    scheme: str
    user: str
    port: int
    odbc_driver: str

    @property
    def url(self) -> str:
        return f"{self.scheme}://{self.user}@127.0.0.1:{self.port}/{DATABASE}"

    @property
    def odbc_url(self) -> str:
        return f"odbc:Driver={self.odbc_driver};Server=127.0.0.1;Port={self.port};Database={DATABASE};UID={self.user}"

    @property
    def drain_login(self) -> list[str]:
        return ["postgres" if self is POSTGRES else "mysql", str(self.port), DATABASE]

    def drain_statement(self, select: str) -> str:
        return f"COPY ({select}) TO STDOUT (FORMAT binary)" if self is POSTGRES else select

    def client(self, sql: str, database: str) -> list[str]:
        if self is POSTGRES:
            return ["psql", "-XAtq", "-h127.0.0.1", f"-p{self.port}", f"-U{self.user}", database, "-c", sql]
        login = ["-h127.0.0.1", f"-P{self.port}", f"-u{self.user}"]
        return ["mariadb", "--no-defaults", "--local-infile", "-NB", *login, database, "-e", sql]

    def ask(self, sql: str, database: str = DATABASE) -> str:
        return subprocess.run(self.client(sql, database), check=True, stdout=subprocess.PIPE, text=True).stdout.strip()

    def feed_lineitem(self, sql: str) -> None:
        with subprocess.Popen(LINEITEM_TEXT, shell=True, stdout=subprocess.PIPE) as generator:
            subprocess.run(self.client(sql, DATABASE), stdin=generator.stdout, check=True)


POSTGRES = Server("PostgreSQL", "postgresql", "test", 15432, "PostgreSQL Unicode")
MARIADB = Server("MariaDB", "mysql", "root", 13306, "MariaDB Unicode")
MYSQL = Server("MySQL", "mysql", "root", 13307, "MariaDB Unicode")


def load_for_increments(server: Server) -> None:
    if server is MARIADB:
        rows = "SELECT seq AS id, seq % 1000 AS amount FROM seq_1_to_10000000"
        server.ask(f"SET sql_log_bin = 0; CREATE TABLE events (id BIGINT PRIMARY KEY, amount INT) {rows}")
        return
    server.ask("""
        CREATE TABLE events AS SELECT n::bigint AS id, n % 1000 AS amount FROM generate_series(1, 10000000) n;
        ALTER TABLE events ADD PRIMARY KEY (id);
        CREATE SEQUENCE versions CACHE 1;
        CREATE TABLE changing AS SELECT *, row_number() OVER () AS version FROM lineitem;
        SELECT setval('versions', 10000000);
        CREATE INDEX ON changing (version)""")
    server.ask("VACUUM (FREEZE, ANALYZE) events, changing")


def load(server: Server) -> None:
    """The table of five rows is made last, so it shows that the load is whole."""
    probe = subprocess.run(server.client("SELECT 1 FROM five", DATABASE), capture_output=True, check=False)
    if probe.returncode == 0:
        return
    print(f"Loading {server.name}", file=sys.stderr)
    for statement in ("DROP DATABASE IF EXISTS", "CREATE DATABASE"):
        server.ask(f"{statement} {DATABASE}", "postgres" if server is POSTGRES else "mysql")
    if server is POSTGRES:
        server.ask(f"CREATE TABLE lineitem ({LINEITEM_COLUMNS})")
        server.feed_lineitem("COPY lineitem FROM STDIN (DELIMITER '|')")
        for statement in (f"ALTER TABLE lineitem ADD {KEY}", "VACUUM (FREEZE, ANALYZE) lineitem", "CHECKPOINT"):
            server.ask(statement)
    else:
        server.ask(f"SET GLOBAL local_infile = 1; CREATE TABLE lineitem ({LINEITEM_COLUMNS}, {KEY})")
        load_data = "LOAD DATA LOCAL INFILE '/dev/stdin' INTO TABLE lineitem FIELDS TERMINATED BY '|'"
        server.feed_lineitem(f"SET sql_log_bin = 0; {load_data}")
        server.ask("ANALYZE TABLE lineitem; FLUSH TABLES lineitem FOR EXPORT")
    if server is not MYSQL:
        load_for_increments(server)
    server.ask(f"CREATE TABLE five ({LINEITEM_COLUMNS}, {KEY}); INSERT INTO five SELECT * FROM lineitem LIMIT 5")


def selects_in_ranges(condition: str, end: int, connections: int) -> list[str]:
    bounds = [end * i // connections for i in range(connections + 1)]
    return [f"SELECT * FROM lineitem WHERE {condition.format(*pair)}" for pair in pairwise(bounds)]


def selects_by_page(connections: int) -> list[str]:
    end = int(POSTGRES.ask("SELECT pg_relation_size('lineitem') / 8192")) + 1
    return selects_in_ranges("ctid >= '({},0)' AND ctid < '({},0)'", end, connections)


def selects_by_key(server: Server, connections: int) -> list[str]:
    end = int(server.ask("SELECT max(l_orderkey) FROM lineitem")) + 1
    return selects_in_ranges("l_orderkey >= {} AND l_orderkey < {}", end, connections)


def floor_selects(server: Server, connections: int) -> list[str]:
    """The cheapest way that each server has of dividing lineitem."""
    return selects_by_page(connections) if server is POSTGRES else selects_by_key(server, connections)


def floor_statements(server: Server, connections: int) -> list[str]:
    return [server.drain_statement(select) for select in floor_selects(server, connections)]
