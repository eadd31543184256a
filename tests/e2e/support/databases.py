"""A fresh database on each real server. `source` and `odbc_source` are what a job gives as its source."""

import sqlite3

import psycopg
import pymysql
import pytest

MYSQL = pytest.param("mysql", marks=pytest.mark.mysql)
on_every_server = pytest.mark.parametrize(
    "database", ["postgres", "mariadb", MYSQL, "sqlite", "postgres-odbc", "mariadb-odbc"], indirect=True
)


class Database:
    @property
    def routes(self):
        """Each driver's source, by name."""
        return {"odbc": self.odbc_source} | ({"native": self.source} if self.source != self.odbc_source else {})

    def execute(self, *statements):
        for statement in statements:
            self.connection.cursor().execute(statement)

    def query(self, sql):
        cursor = self.connection.cursor()
        cursor.execute(sql)
        return [tuple(row) for row in cursor.fetchall()]

    def insert(self, table, rows):
        marks = ", ".join([self.mark] * len(rows[0]))
        self.connection.cursor().executemany(f"INSERT INTO {table} VALUES ({marks})", rows)


class Postgres(Database):
    kind, mark, port = "postgres", "%s", 15432

    def __init__(self, name):
        self.name = name
        with self.connect("postgres") as admin:
            admin.execute(f"CREATE DATABASE {name}")
        self.connection = self.connect()
        self.url = f"postgresql://localhost:{self.port}/{name}"
        self.source = {"url": self.url, "username": "test"}
        odbc = f"odbc:Driver=PostgreSQL Unicode;Server=localhost;Port={self.port};Database={name}"
        self.odbc_source = {"url": odbc, "username": "test"}

    def connect(self, name=None):
        return psycopg.connect(host="localhost", port=self.port, user="test", dbname=name or self.name, autocommit=True)

    @staticmethod
    def series(count):
        """A table whose column n runs from 1 to count."""
        return f"generate_series(1, {count}) AS series(n)"

    def drop(self):
        self.connection.close()
        with self.connect("postgres") as admin:
            admin.execute(f"DROP DATABASE {self.name} WITH (FORCE)")


class MariaDB(Database):
    kind, mark, port = "mariadb", "%s", 13306

    def __init__(self, name):
        self.name = name
        with self.connect("mysql") as admin:
            admin.cursor().execute(f"CREATE DATABASE {name}")
        self.connection = self.connect()
        self.url = f"mysql://127.0.0.1:{self.port}/{name}"
        self.source = {"url": self.url, "username": "root"}
        odbc = f"odbc:Driver=MariaDB Unicode;Server=127.0.0.1;Port={self.port};Database={name}"
        self.odbc_source = {"url": odbc, "username": "root"}

    def connect(self, name=None, **options):
        return pymysql.connect(
            host="127.0.0.1", port=self.port, user="root", database=name or self.name, autocommit=True, **options
        )

    @staticmethod
    def series(count):
        return f"(SELECT CAST(seq AS SIGNED) AS n FROM seq_1_to_{count}) AS series"

    def drop(self):
        self.execute(f"DROP DATABASE {self.name}")
        self.connection.close()


class MySQL(MariaDB):
    kind, port = "mysql", 13307

    @staticmethod
    def series(count):
        digit = " UNION ALL ".join(f"SELECT {d} AS d" for d in range(10))
        places = range(len(str(count - 1)))
        total = " + ".join(f"{10**place} * p{place}.d" for place in places)
        tables = ", ".join(f"({digit}) AS p{place}" for place in places)
        return f"(SELECT 1 + {total} AS n FROM {tables} WHERE {total} < {count}) AS series"


class SQLite(Database):
    kind, mark = "sqlite", "?"

    def __init__(self, path):
        self.path = path
        self.connection = self.connect()
        self.execute("PRAGMA synchronous = OFF", "PRAGMA user_version = 1")
        self.url = f"sqlite:{path}"
        self.source = self.odbc_source = {"url": self.url}

    def connect(self):
        return sqlite3.connect(self.path, isolation_level=None)

    @staticmethod
    def series(count):
        return f"(WITH s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < {count}) SELECT n FROM s) AS series"

    def drop(self):
        self.connection.close()
