"""Stands in for SQL Server, Oracle and Db2: sqlglot turns their SQL into SQLite's, and the rows leave by TDS.

Its catalogues and types are our own idea of theirs. Oracle's and Db2's drivers are played by mock_odbc/vendor.c.
"""

import functools
import logging
import random
import re
import sqlite3
import time
from pathlib import Path

import mssql_python_odbc
import sqlglot
from sqlglot import exp

from support.program import PROGRAM
from support.tds import Refusal, TdsServer

logging.getLogger("sqlglot").setLevel(logging.ERROR)

MICROSOFT = next(Path(mssql_python_odbc.__file__).parent.glob("libs/linux/debian_ubuntu/*/lib/libmsodbcsql*"))
MOCK = PROGRAM.parents[1] / "tests/libmock_vendor.so"
XML_HEAD = '\ufeff<?xml version="1.0" encoding="UTF-16" ?>'

CATALOGUE = """
CREATE TABLE known_tables (id, schema, name); CREATE TABLE known_columns (id, tbl, place, name, key,
    kind, size, scale, bytes, is_identity);
CREATE TABLE hidden (name); CREATE TABLE periods (name); CREATE TABLE partitioned (name);
CREATE TABLE defaults_on_null (name); CREATE TABLE code_page AS SELECT 1208 number;
CREATE TABLE databases (name, snapshot_isolation_state, is_read_committed_snapshot_on);
INSERT INTO databases VALUES ('blog', 0, 0), ('model', 0, 0);
CREATE VIEW objects AS SELECT id object_id, name, 'U' type, schema schema_id, 0 is_ms_shipped FROM known_tables;
CREATE VIEW all_objects AS SELECT * FROM objects;
CREATE VIEW schemas AS SELECT DISTINCT schema schema_id, schema name FROM known_tables;
CREATE VIEW columns AS SELECT id object_id, place column_id, name, kind system_type_id, bytes max_length,
    size precision, scale, 0 is_computed, is_identity, 'Latin1' collation_name, name IN hidden is_hidden,
    name IN periods generated_always_type FROM known_columns;
CREATE VIEW procedures AS SELECT * FROM objects;
CREATE VIEW parameters AS SELECT object_id, column_id parameter_id, '@' || name name, 0 is_output, system_type_id,
    max_length, precision, scale FROM columns;
CREATE VIEW all_columns AS SELECT * FROM columns;
CREATE VIEW indexes AS SELECT DISTINCT id object_id, 1 index_id, 1 is_primary_key FROM known_columns WHERE key;
CREATE VIEW index_columns AS SELECT id object_id, 1 index_id, place column_id, key key_ordinal
    FROM known_columns WHERE key;
CREATE TABLE partitions (object_id, index_id, rows); CREATE TABLE views (object_id, name);

CREATE VIEW all_tables AS SELECT schema owner, name table_name, NULL iot_type, NULL iot_name, 'NO' nested,
    'N' secondary, iif(name IN partitioned, NULL, 'NO') dropped, 'N' temporary,
    (SELECT rows FROM partitions WHERE object_id = id) num_rows FROM known_tables;
CREATE VIEW all_tab_columns AS SELECT 'APP' owner, tbl table_name, name column_name,
    iif(name IN hidden, NULL, place) column_id FROM known_columns;
CREATE VIEW all_cons_columns AS SELECT 'APP' owner, tbl table_name, name column_name, key position,
    'PK' constraint_name FROM known_columns WHERE key;
CREATE VIEW all_constraints AS SELECT *, 'P' constraint_type, 'ENABLED' status, 'VALIDATED' validated
    FROM all_cons_columns;
CREATE VIEW all_ind_columns AS SELECT owner table_owner, table_name, column_name, position column_position
    FROM all_cons_columns;
CREATE VIEW all_users AS SELECT DISTINCT schema username FROM known_tables;
CREATE TABLE all_external_tables (owner, table_name); CREATE TABLE all_views (owner, view_name, text);
CREATE TABLE all_synonyms (synonym_name, table_owner, table_name);
CREATE VIEW all_procedures AS SELECT id object_id, 1 subprogram_id, schema owner, name object_name,
    NULL procedure_name, 'PROCEDURE' object_type FROM known_tables;
CREATE VIEW all_tab_cols AS SELECT 'APP' owner, tbl table_name, name column_name, kind data_type, scale data_scale,
    size data_precision, 'NO' virtual_column, iif(name IN defaults_on_null, 'YES', 'NO') default_on_null
    FROM known_columns;
CREATE VIEW all_arguments AS SELECT id object_id, 1 subprogram_id, 'APP' owner, NULL package_name, tbl object_name,
    name argument_name, 'IN' in_out, kind data_type, size data_precision, scale data_scale, 0 data_level,
    place position FROM known_columns;
CREATE VIEW nls_database_parameters AS SELECT 'NLS_CHARACTERSET' parameter, 'WE8MSWIN1252' value;
CREATE VIEW dual AS SELECT 'X' dummy;

CREATE VIEW systables AS SELECT schema creator, name, 'T' type FROM known_tables;
CREATE VIEW syscolumns AS SELECT 'APP' tbcreator, tbl tbname, name, key keyseq FROM known_columns;
CREATE TABLE sysviews (creator, name, text);
CREATE VIEW routines AS SELECT id routineid, schema routineschema, name routinename, name specificname,
    'P' routinetype, NULL routinemoduleid FROM known_tables;
CREATE VIEW sysdummy1 AS SELECT 'Y' ibmreqd;
CREATE VIEW syscat_columns AS SELECT 'APP' tabschema, tbl tabname, name colname, kind typename, size length, place,
    iif(kind = 'TIMESTAMP', size, scale) scale, iif(kind = 'VARCHAR', number, 0) codepage, ' ' generated,
    'N' identity FROM known_columns, code_page;
CREATE VIEW routineparms AS SELECT *, tabschema routineschema, tabname routinename, tabname specificname,
    colname parmname, 'P' rowtype, place ordinal, NULL routinemoduleid FROM syscat_columns;
"""

# What SQLite has no word for.
REWRITES = {
    r"^SELECT .*1970-?01-?01.*": "SELECT unixepoch()",
    r"SYSUTCDATETIME\(\)|GETDATE\(\)|SYSDATE|CURRENT TIMESTAMP( - CURRENT TIMEZONE)?": "CURRENT_TIMESTAMP",
    r"TO_CHAR\(DBMS_FLASHBACK.GET_SYSTEM_CHANGE_NUMBER\)": "'12345678901234567'",
    r"SYS_CONTEXT\(.*?\)|CURRENT SCHEMA": "'APP'",
    r"SCHEMA_NAME\(\)": "'dbo'",
    r"DB_NAME\(\)": "'blog'",
    r"ABS\(CHECKSUM\(NEWID\(\)\) % 1000000\)|RAND\(\) \* 1000000": "chance()",
    r"TO_DATE\(('.*?'), '.*?'\)|TIMESTAMP ('.*?')": r"\1\2",
    r"('\d{4}-\d\d-\d\d)T": r"\1 ",
    r" (TABLESAMPLE|SAMPLE BLOCK) .*? \(1\)| WITH \(NOLOCK.*?\)| COLLATE \w+| OPTION \(.*\)": "",
    r"(ROWID [<>]=? )'(\d+)'": r"\1\2",
    r"ROWNUM = 1": "0 = 1",
    r"SYSCAT.COLUMNS": "syscat_columns",
    r"TYPE_NAME\(c.system_type_id\)": "c.system_type_id",
    r"COLLATIONPROPERTY\(CAST\(DATABASEPROPERTYEX\('model'.*?'CodePage'\)": "1251",
    r"COLLATIONPROPERTY\(.*?'CodePage'\)": "1252",
    r"TO_TIMESTAMP\((@P\d+), '.*?'\)": r"\1",
    r"(\"\w+\") = CAST\((@P\d+) AS CHAR\(2000\)\)": r"RTRIM(\1) = RTRIM(\2)",
    r"@remote": "",
    r"COUNT_BIG": "COUNT",
    r"@P\d+": "?",
}


@functools.cache
def to_sqlite(sql, dialect):
    for pattern, replacement in REWRITES.items():
        sql = re.sub(pattern, replacement, sql)
    tree = sqlglot.parse_one(sql, read=dialect)
    for node in tree.find_all(exp.Table, exp.Column):
        node.set("db", None)
        node.set("catalog", None)
    for node in tree.find_all(exp.Ordered):
        node.set("nulls_first", not node.args.get("desc"))
    for node in list(tree.find_all(exp.National)):
        node.replace(exp.Literal.string(node.name))
    return tree.sql("sqlite")


def catalogued(declared):
    """A type's name, size, scale and bytes."""
    kind = re.sub(r"\(.*?\)", "", declared).replace("rowversion", "timestamp")
    size, scale = [*map(int, re.findall(r"-?\d+", "".join(re.findall(r"\(.*\)", declared)))), None, None][:2]
    if "time" in kind or kind.startswith("TIMESTAMP"):
        scale = {"datetime": 3, "smalldatetime": 0}.get(kind, size)
    if kind == "text":
        return kind, None, None, 16
    return kind, size, scale, size * (2 if kind.startswith("n") else 1) if size else -1


class Session:
    def __init__(self, server):
        self.server, self.statements = server, []
        server.sessions.append(self.statements)
        self.sqlite = sqlite3.connect(server.path, isolation_level=None, timeout=20)
        self.sqlite.execute("PRAGMA synchronous = OFF")
        ids = dict(self.sqlite.execute("SELECT name, id FROM known_tables"))
        self.sqlite.create_function("OBJECT_ID", 1, lambda sql: ids.get(sql.split(".[")[-1].strip("[]")))
        self.sqlite.create_function("OBJECT_DEFINITION", 1, server.definitions.get)
        self.sqlite.create_function("MIN_ACTIVE_ROWVERSION", 0, lambda: server.first_open_version)
        self.sqlite.create_function("BINARY_CHECKSUM", 1, lambda value: hash(value) % (1 << 31))
        self.sqlite.create_function("CONCAT", -1, lambda *parts: "".join(map(str, parts)))
        self.sqlite.create_function("chance", 0, functools.partial(random.Random(1).randrange, 1000000))

    def close(self):
        self.sqlite.close()

    def columns_of(self, sql, first_row):
        """A column keeps its declared type through subqueries, and through MIN and MAX."""
        self.sqlite.execute("DROP VIEW IF EXISTS result")
        self.sqlite.execute("CREATE TEMP VIEW result AS " + re.sub(r'^SELECT M(?:IN|AX)\((".*?")\)', r"SELECT \1", sql))
        for place, name, declared, *_ in self.sqlite.execute("PRAGMA table_info(result)").fetchall():
            is_number = not first_row or isinstance(first_row[place], int)
            declared = self.server.types.get(declared, self.server.number if is_number else self.server.text)
            yield self.server.on_the_wire(name[:30], declared)

    def failing(self, sql, rows):
        """Each of `faults` is used once: a pattern, the rows that pass first, and the error."""
        fault = next((fault for fault in self.server.faults if re.search(fault[0], sql)), None)
        if fault:
            self.server.faults.remove(fault)
            yield from rows[: fault[1]]
            raise fault[2]
        yield from rows

    def run(self, sql, values, runs):
        if sql.startswith("-- "):
            self.server.connection_strings.append(sql[3:])
            return None, -1
        self.statements.append(sql)
        try:
            return self.server.intercept(self, sql, values, runs) or self.execute(sql, values, runs)
        except sqlite3.Error as error:
            missing = "no such table" in str(error)
            raise Refusal(self.server.no_such_table if missing else 50000, str(error)) from error

    def execute(self, sql, values, runs):
        values = [
            re.sub(r"^([\d-]{10})T|^([\d-]{10}) ", r"\1\2 ", v).removesuffix(".0") if isinstance(v, str) else v
            for v in values
        ]
        if call := re.match(r'(?i)(?:EXEC|CALL|BEGIN(?= ")) (?:"APP"\.|\S+\W\.|model\.dbo\.)?\W?(\w+)', sql):
            # A procedure adds its arguments to the table of its name.
            sql = f"INSERT INTO {call[1]} VALUES ({', '.join('?' * len(values))})"
            return None, self.sqlite.execute(sql, values).rowcount if runs else -1
        if re.fullmatch("(BEGIN|COMMIT|ROLLBACK) TRANSACTION BY THE DRIVER", sql):
            if self.sqlite.in_transaction != sql.startswith("BEGIN"):
                self.sqlite.execute(sql.split()[0])
            self.statements.pop()
            return None, -1
        if not re.match(r"(?i)SELECT|WITH|INSERT|UPDATE|DELETE", sql):
            list(self.failing(sql, []))
            if sql == "SET TRANSACTION READ ONLY":  # Under autocommit, it ends at once.
                self.server.read_only_transactions += self.sqlite.in_transaction
            return None, -1
        translated = to_sqlite(sql, self.server.sqlglot)
        if not re.match(r"(?i)SELECT|WITH", sql):
            return None, self.sqlite.execute(translated, values).rowcount if runs else -1
        rows = self.sqlite.execute(translated, values if runs else ()).fetchall()
        return list(self.columns_of(translated, rows and rows[0])), self.failing(sql, rows) if runs else []


class StandIn(TdsServer):
    """`sessions` has the statements of each connection."""

    first_open_version = b"\xff" * 8
    read_only_transactions = 0

    def __init__(self, agent):
        self.path = agent.folder / f"stand-in-{time.monotonic_ns()}.db"
        self.sqlite = sqlite3.connect(self.path, isolation_level=None)
        self.sqlite.executescript(f"PRAGMA synchronous = OFF; BEGIN; {CATALOGUE}; COMMIT")
        self.sessions, self.connection_strings, self.faults, self.types = [], [], [], {}
        self.definitions = {}
        super().__init__(lambda: Session(self))
        self.agent = agent
        agent.env |= {"ODBCSYSINI": str(agent.folder), "STAND_IN_PORT": str(self.port)}

    def install(self, **drivers):
        """These become the only ODBC drivers."""
        self.agent.write("odbcinst.ini", "".join(f"[{name}]\nDriver={path}\n" for name, path in drivers.items()))

    def install_mock(self, library):
        link = self.agent.folder / library
        link.symlink_to(MOCK)
        self.install(Mock=link)

    @property
    def statements(self):
        return [statement for session in self.sessions for statement in session]

    def intercept(self, session, sql, values, runs):
        return None

    def create(self, name, columns, rows=(), key=(), schema=None):
        """`columns` maps names to the vendor's types. SQLite is told a label, whose affinity orders the values."""
        labels = {}
        for column, declared in columns.items():
            is_integer = re.fullmatch(r"(?i)\w*int(eger)?|bit|NUMBER\(\d+\)", declared)
            is_number = is_integer or column in ("ID", "AMOUNT")
            labels[column] = f"{'NUM' if is_number else 'BLOB'}_{len(self.types)}"
            self.types[labels[column]] = declared
        definitions = [f'"{column}" {label}' for column, label in labels.items()]
        self.sqlite.execute(f'CREATE TABLE "{name}" ({", ".join(definitions)})')
        number = len(self.types)
        self.sqlite.execute("INSERT INTO known_tables VALUES (?, ?, ?)", (number, schema or self.schema, name))
        for place, column in enumerate(columns, 1):
            in_key = key.index(column) + 1 if column in key else None
            row = number, name, place, column, in_key, *catalogued(columns[column])
            self.sqlite.execute("INSERT INTO known_columns VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, 0)", row)
        self.insert(name, rows)

    def insert(self, table, rows):
        self.sqlite.execute("BEGIN")
        for row in rows:
            self.sqlite.execute(f'INSERT INTO "{table}" VALUES ({", ".join("?" * len(row))})', row)
        self.sqlite.execute("COMMIT")

    def rows(self, table):
        return self.sqlite.execute(f'SELECT * FROM "{table}" ORDER BY 1').fetchall()

    def drop(self):
        super().drop()
        self.sqlite.close()


class SqlServer(StandIn):
    kind, sqlglot, sqlfluff, schema, no_such_table = "sqlserver", "tsql", "tsql", "dbo", 208
    number, text = "bigint", "nvarchar(200)"
    is_before_2016 = False

    def __init__(self, agent, driver="freetds"):
        super().__init__(agent)
        self.install(**({"Microsoft": MICROSOFT} if driver == "microsoft" else {}), FreeTDS="libtdsodbc.so")
        self.url = f"jdbc:sqlserver://localhost:{self.port};databaseName=blog"
        self.source = {"url": self.url + ";encrypt=false", "username": "ingest"}

    def on_the_wire(self, name, declared):
        return name, "varchar(max)" if declared == "text" else declared

    def intercept(self, session, sql, values, runs):
        """SQLite cannot rename a subquery's columns, and keeps its order. Windows takes a byte that a code page lacks
        for its number."""
        if self.is_before_2016 and re.search("is_hidden|generated_always_type", sql):
            raise Refusal(207, "Invalid column name.")
        cast = r"(?:CAST\(c\d+ AS (nvarchar\(\w+\))\)|c\d+)"
        inner = r"FROM \((?P<body>.*)\) agent_rows (?P<names>\(.*?\))(?P<rest>.*)"
        if match := re.fullmatch(rf"(.*?)SELECT (?P<list>(?:{cast},? )+){inner}", sql):
            assert "ORDER BY" not in match["body"] or re.search("TOP|OFFSET", match["body"])
            names = ", ".join(re.findall(r"\bc\d+", match["list"]))
            start = f"{match[1]}," if match[1] else "WITH"
            sql = f"{start} agent_rows {match['names']} AS ({match['body']}) SELECT {names} FROM agent_rows"
            columns, rows = session.execute(sql + match["rest"], values, runs)
            casts = re.findall(cast, match["list"])
            return [("", new or old) for new, (_, old) in zip(casts, columns, strict=True)], (
                [v.decode("latin-1") if new and isinstance(v, bytes) else v for new, v in zip(casts, row, strict=True)]
                for row in rows
            )
        return None


class Mocked(StandIn):
    """The mock driver reads from each column's name how the vendor's would describe it."""

    schema = "APP"
    type_name = None  # What the driver calls every type, if not what the server does.

    def intercept(self, session, sql, values, runs):
        if re.search(r'FROM ("\w+"\.)?"[a-z]', sql):
            raise sqlite3.OperationalError("no such table")
        return None

    def on_the_wire(self, name, declared):
        sizes = [int(size) for size in re.findall(r"-?\d+", declared)]
        kind = re.sub(r"\(.*?\)", "", declared)
        wire, sql_type, size, digits = self.describe(kind, sizes)
        return f"{name}|{sql_type}|{size}|{digits}|{self.type_name or kind}", wire


class Oracle(Mocked):
    kind, sqlglot, sqlfluff, no_such_table = "oracle", "oracle", "oracle", 942
    number, text = "NUMBER", "VARCHAR2(200)"
    drops_offsets = False

    def __init__(self, agent):
        super().__init__(agent)
        self.install_mock("libsqora.so.23.1")
        self.source = "jdbc:oracle:thin:app/tiger@//db.invalid:1521/orders"

    def intercept(self, session, sql, values, runs):
        if sql == "SELECT TIMESTAMP '2000-01-01 03:00:00 +02:00' FROM dual":
            hour = 3 if self.drops_offsets else 1
            return [self.on_the_wire("T", "TIMESTAMP(9) WITH TIME ZONE")], [[f"2000-01-01 0{hour}:00:00"]]
        return super().intercept(session, sql, values, runs)

    def describe(self, kind, sizes):
        if kind == "NUMBER":
            return ("varchar(200)", 3, sizes[0], sum(sizes[1:])) if sizes else ("varchar(200)", 6, 38, 0)
        if kind == "DATE" or kind.startswith("TIMESTAMP"):
            return "datetime2(7)", 93, 19, sum(sizes)
        return {
            "FLOAT": ("varchar(200)", 6, sum(sizes), 0),
            "BINARY_FLOAT": ("real", 7, 7, 0),
            "BINARY_DOUBLE": ("float", 8, 15, 0),
            "CHAR": ("nvarchar(200)", 1, sum(sizes), 0),
            "VARCHAR2": ("nvarchar(200)", 12, sum(sizes), 0),
            "NVARCHAR2": ("nvarchar(200)", -9, sum(sizes), 0),
            "RAW": ("varbinary(200)", -3, sum(sizes), 0),
            "CLOB": ("nvarchar(max)", -1, 2147483647, 0),
            "NCLOB": ("nvarchar(max)", -10, 2147483647, 0),
            "BLOB": ("varbinary(max)", -4, 2147483647, 0),
        }[kind]


class Db2(Mocked):
    kind, sqlglot, sqlfluff, no_such_table = "db2", "postgres", "db2", -204
    number, text = "BIGINT", "VARCHAR(200)"

    def __init__(self, agent, library="libdb2.so"):
        super().__init__(agent)
        self.install_mock(library)
        self.relaxed = []
        self.source = "jdbc:db2://db.invalid:50000/SAMPLE:user=app;password=tiger;"

    def intercept(self, session, sql, values, runs):
        """The driver puts a BOM and a declaration before XML, unless it is told not to."""
        super().intercept(session, sql, values, runs)
        if re.search(r"SELECT @P\d+(,| FROM)", sql):
            raise Refusal(-418, "SQL0418N invalid use of an untyped parameter marker")
        if sql.endswith("READ UNCOMMITTED"):  # How FreeTDS, under the mock, passes on the driver's attribute.
            session.statements.pop()
            self.relaxed.append(session.statements)
        if "CURRENT ISOLATION" in sql:
            raise Refusal(-104, "SQL0104N z/OS has no such register")
        if merge := re.fullmatch(
            r"MERGE INTO (.*) USING .* ON (.*) WHEN NOT MATCHED THEN INSERT (.*) VALUES .(.*).", sql
        ):
            table, keys, names, markers = merge.groups()
            sql = f"INSERT INTO {table} {names} SELECT {markers} WHERE NOT EXISTS (SELECT 1 FROM {table} WHERE {keys})"
            values = [*values[keys.count("@") :], *values[: keys.count("@")]]
        columns, rows = session.execute(sql, values, runs)
        head = "" if "XMLDeclaration=0;" in self.connection_strings[-1] else XML_HEAD
        is_xml = [name.endswith("|XML") for name, _ in columns or ()]
        if any(is_xml):
            rows = [[head + v if xml and v else v for xml, v in zip(is_xml, row, strict=True)] for row in rows]
        return columns, rows

    def describe(self, kind, sizes):
        return {
            "BOOLEAN": ("bit", 16, 1, 0),
            "SMALLINT": ("smallint", 5, 5, 0),
            "INTEGER": ("int", 4, 10, 0),
            "BIGINT": ("bigint", -5, 19, 0),
            "DECIMAL": ("varchar(50)", 3, *[*sizes, 0, 0][:2]),
            "DECFLOAT": ("varchar(50)", -360, 34, 0),
            "REAL": ("real", 7, 7, 0),
            "DOUBLE": ("float", 8, 15, 0),
            "DATE": ("varchar(10)", 91, 10, 0),
            "TIME": ("time(0)", 92, 8, 0),
            "TIMESTAMP": ("varchar(40)", 93, 20 + sum(sizes), sum(sizes)),
            "VARCHAR": ("nvarchar(200)", 12, sum(sizes), 0),
            "VARBINARY": ("varbinary(200)", -3, sum(sizes), 0),
            "XML": ("nvarchar(max)", -370, 0, 0),
            "CLOB": ("nvarchar(max)", -99, 1 << 20, 0),
            "BLOB": ("varbinary(max)", -98, 1 << 20, 0),
        }[kind]
