"""What an export reads: other programs' files, text as people save it, and Hive tables."""

import gzip
import random
import shutil
from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path

import duckdb
import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

SQOOP_FILES = Path(__file__).parent / "fixtures/sqoop-files"
PEOPLE = "id int, name text, born date"
ANN, BOB = (1, "Ann", date(2001, 2, 3)), (2, "Bob,\nJr.", None)


class Exports:
    """Loads files into a table `t` that is empty each time."""

    def __init__(self, agent, database):
        self.agent, self.database, self.count = agent, database, 0

    def table(self, columns):
        self.database.execute("DROP TABLE IF EXISTS t", f"CREATE TABLE t ({columns})")

    def folder(self, files):
        self.count += 1
        folder = self.agent.folder / f"in{self.count}"
        for name, content in (files if isinstance(files, dict) else {"data.csv": files}).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return folder

    def run(self, files, keys, expect):
        self.database.execute("DELETE FROM t")
        job = {"source": self.database.source, "table": "t", **{k.replace("_", "-"): v for k, v in keys.items()}}
        if files is not None:
            job["export-dir"] = str(files if isinstance(files, Path) else self.folder(files))
        self.result = self.agent.run(job, expect=expect)
        return self.database.query("SELECT * FROM t ORDER BY 1")

    def rows(self, files=None, **keys):
        return self.run(files, keys, 0)

    def error(self, files=None, **keys):
        assert self.run(files, keys, 1) == []
        return self.result.error


@pytest.fixture
def exports(agent, postgres):
    return Exports(agent, postgres)


def parquet_bytes(table, **options):
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, **options)
    return sink.getvalue().to_pybytes()


def test_each_of_sqoops_formats_gives_back_its_table(agent, mariadb):
    script = (SQOOP_FILES / "table.sql").read_text()
    mariadb.execute(*filter(str.strip, script.split(";\n")), "CREATE TABLE t LIKE sample")
    exports = Exports(agent, mariadb)
    for name in ("sample.txt.gz", "sample.avro", "sample.parquet", "sample.seq", "sample-block.seq"):
        files = {f"part-m-00000.{name}": (SQOOP_FILES / name).read_bytes(), ".metadata/schema.avsc": "{}"}
        assert exports.rows(files) == mariadb.query("SELECT * FROM sample ORDER BY 1"), name
    assert "it is sequence, but the job says avro" in exports.error(files, format="avro")


def test_text_as_sqoop_and_hive_spell_it(exports):
    exports.table("id int, s text, ok boolean, at timestamp, n numeric, raw bytea")
    full = (1, "a,b", True, datetime(2020, 1, 2, 3, 4, 5), Decimal("1.5"), b"\xde\xad")
    nulls = (2, None, None, None, None, None)
    cases = [
        ('"1","a,b","YES","2020-1-2 3:4:5","1.5","de ad"\n"2"' + ',"null"' * 5, {"quoting": "all"}),
        ("1,a\\,b,on,2020-01-02 03:04:05.0,1.5,de ad\n2,\\\\N,,,,null\n", {"escape": "\\", "null-string": "\\N"}),
    ]
    for text, style in cases:
        assert exports.rows({"part-m-00000": text}, text=style) == [full, nulls]
    hives = {"000000_0": "1\1a,b\1true\0012020-01-02 03:04:05\0011.5\0013q0=\n2" + "\1\\N" * 5 + "\n"}
    assert exports.rows(hives, text={"field-delimiter": "\1"}) == [full, nulls]

    exports.table("id int, s text")
    quotes = {"part-m-00000": '1,"hi"\n'}
    assert "line 1, column 's': the quotes may be a part of the value" in exports.error(quotes)
    assert exports.rows(quotes, text={"quoting": "none"}) == [(1, '"hi"')]
    assert "line 2, column 's': \\N may be a NULL" in exports.error("1,a\n2,\\N\n")
    assert exports.rows("1,s\n") == [(1, "s")]
    assert "_lob" in exports.error({"part-m-00000": "1,externalLob(lf,_lob/a,1,2)\n", "_lob/a": "x"})
    exports.table("s text")
    assert exports.rows({"part-m-00000": "a\n\n"}) == [("",), ("a",)]
    assert exports.rows("a\n\n") == [("a",)]
    assert "line 1 may be a header or a row" in exports.error("s\na\n")


def test_text_as_people_save_it(exports):
    exports.table(PEOPLE)
    body = '1,Ann,2001-02-03\n2,"Bob,\nJr.",\n'
    crlf = '1,Ann,2001-02-03\r\n2,"Bob,\nJr.",\r\n'
    for files, keys in [
        ("\ufeff" + crlf + "\r\n\r\n", {}),
        (body + " \t\r\n  ", {}),
        ("\ufeffID, Name ,born\r\n" + crlf, {}),
        ('\nborn;x;id;name\n2001-02-03;;1;Ann\n;;2;"Bob,\nJr."',
         {"text": {"header": True, "field-delimiter": ";"}, "exclude_columns": ["x"]}),
        ("No.,name,Birthday\n" + body, {"text": {"header": True}, "columns": ["id", "name", "born"]}),
        ({"a.csv.gz": gzip.compress(body.encode()), "empty": ""}, {}),
        ('Ann,2001-02-03,1\n"Bob,\nJr.",null,2\n', {"columns": ["name", "born", "id"]}),
    ]:  # fmt: skip
        assert exports.rows(files, **keys) == [ANN, BOB], files
    for files, cause in [
        ("1;Ann;2001-02-03\n", "set text.field-delimiter to ';'"),
        ("People\nid,name,born\n" + body, "if the line is a title"),
        (body.encode("utf-16"), "UTF-16"),
        (body.encode("utf-16-le"), "UTF-16"),
        (gzip.compress(body.encode(), mtime=ord("\r")), "it is compressed"),
        ("id,name,birth\n" + body, "line 1 may be a header or a row: 2 of its 3 fields name a column, but not 'birth'"),
        ("id,name,born,\n1,Ann,2001-02-03,\n", "line 1 ends with a delimiter"),
        (body + "3,Cy,вчера\u00a0\n", "'вчера\\302\\240'"),
        ({"a": "id,name,born\n" + body, "b": "id,name\n3,x\n"}, "lacks the column 'born'"),
        (body + "3,Cy\n", "data.csv': line 4 has 2 fields, but should have 3"),
        (body + ",,\r\n", "line 4 has nothing but delimiters"),
        (body + "3,Cy,,\n", "line 4 has 4 fields"),
        (body + "3,Cy,2001-02-31\n", "data.csv', line 4, column 'born': '2001-02-31' is no day of the calendar"),
        (body + "2147483648,Cy,\n", "line 4, column 'id': '2147483648' is out of range for int"),
        (body + "3.5,Cy,\n", "'3.5' would be rounded by int"),
        (body.encode() + b"3,Zo\xeb,\n", "line 4, column 'name': 'Zo\\353' is not UTF-8"),
        ({"_SUCCESS": ""}, "holds no data file"),
    ]:
        assert cause in exports.error(files)


def test_large_files_are_split_and_faults_keep_their_place(exports):
    exports.table("id int, s text")
    rng = random.Random(6)
    rows = [(i, rng.choice(["x" * 400, f"\n{i},inside\n" * 30, '"\n,"' * 20])) for i in range(12000)]
    rows[6000] = (6000, "".join(f"{i},like a row\n" for i in range(100000)))
    text = "id,s\n" + "".join('{},"{}"\n'.format(i, s.replace('"', '""')) for i, s in rows)
    assert exports.rows(text, mappers=4) == rows
    last = text.count("\n") + 1
    assert f"line {last}, column 'id': 'x'" in exports.error(text + "x,y\n", mappers=4)
    assert f"line {last} has 1 field" in exports.error(text + "7\n", mappers=4)

    ids, strings = map(list, zip(*rows, strict=True))
    options = {"row_group_size": 500, "compression": "none", "use_dictionary": False}
    assert exports.rows({"a": parquet_bytes(pa.table({"S": strings, "id": ids}), **options)}, mappers=4) == rows
    ids[-2] = 2**40
    error = exports.error({"a": parquet_bytes(pa.table({"s": strings, "id": ids}), **options)}, mappers=4)
    assert "row 11999, column 'id': '1099511627776' is out of range" in error


def test_folders_give_columns_and_later_files_may_add_some(exports, tmp_path):
    folder = tmp_path / "duck"
    rows = "VALUES (1, 'a/b', DATE '2020-01-01'), (2, NULL, DATE '2020-01-02')"
    duckdb.sql(f"COPY (FROM ({rows}) v(id, k, dt)) TO '{folder}' (FORMAT parquet, PARTITION_BY (dt))")
    exports.table("id int, dt date, k text, extra int DEFAULT 7")
    assert exports.rows(folder) == [(1, date(2020, 1, 1), "a/b", 7), (2, date(2020, 1, 2), None, 7)]
    pq.write_table(pa.table({"id": [3], "extra": [9]}), folder / "dt=2020-01-02/new.parquet")
    assert [row[3] for row in exports.rows(folder, partition={"dt": "2020-01-02"})] == [None, 9]
    assert "no file in the partition dt=2020-01-03" in exports.error(folder, partition={"dt": "2020-01-03"})

    exports.table("id int, k text")
    assert "a column 'dt' that the table lacks" in exports.error(folder)
    assert exports.rows(folder, partition={"dt": "2020-01-01"}) == [(1, "a/b")]
    assert exports.rows({"k=a%2Fb/x": "1\n", "k=__HIVE_DEFAULT_PARTITION__/x": "2\n"}) == [(1, "a/b"), (2, None)]


def test_avro_is_read_by_its_writers_calendar_and_zone(exports, tmp_path):
    def avro(kind, value, doc="", **metadata):
        schema = {"type": "record", "name": "r", "doc": doc, "fields": [{"name": "at", "type": kind}]}
        with (tmp_path / "a.avro").open("wb") as file:
            fastavro.writer(file, schema, [{"at": value}], metadata=metadata)
        return tmp_path / "a.avro"

    exports.table("at timestamp")
    assert exports.rows(avro("long", -30609792000000, "Sqoop import of r")) == [(datetime(1000, 1, 1),)]
    assert "is not known to be milliseconds" in exports.error(avro("long", -30609792000000))
    assert "is not known to be milliseconds" in exports.error(avro("long", 1700000000))
    millis = {"type": "long", "logicalType": "timestamp-millis"}
    hives = avro(millis, datetime(2020, 7, 1, 16, tzinfo=UTC), **{"writer.time.zone": "America/New_York"})
    assert exports.rows(hives) == [(datetime(2020, 7, 1, 12),)]


@pytest.mark.parametrize("types", ["exact", "compatible", "sqoop"])
def test_what_an_import_wrote_comes_back(agent, postgres, exports, types):
    columns = """id int2, "Net Price" numeric(9,2), "net-price" numeric, "1st" date, "é" time(3), at timestamptz(3),
        ok bool, one bit(1), f real, d float8, cash money, u uuid, raw bytea, s text, k text"""
    exports.table(columns)
    postgres.execute("CREATE TABLE s (LIKE t)", "INSERT INTO s (id, s, k) VALUES (2, 'null', 'null')")
    values = [1, Decimal("-1.50"), Decimal("1E-30"), date(1000, 1, 1), time(23, 59, 59, 999000)]
    values += [datetime(1969, 12, 31, 23, 59, 59, 1000, UTC), True, "1", 0.1, 1e23, "12345678.90"]
    postgres.insert("s", [(*values, "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", b"", '"a",\n\\N', "x=y")])
    for file_format in ("text", "avro", "parquet", "sequence"):
        target = agent.folder / file_format
        keys = {"format": file_format, "types": types, "partition-by": ["k"], "mappers": 1}
        agent.run({"source": postgres.source, "table": "s", "target-dir": str(target), **keys})
        assert exports.rows(target) == postgres.query("SELECT * FROM s ORDER BY 1"), file_format


def test_a_published_folder_is_held_against_its_record(agent, postgres, exports):
    exports.table(PEOPLE)
    postgres.execute("CREATE TABLE s (number int, name text, day date)")
    postgres.insert("s", [ANN, BOB])
    target = agent.folder / "out"
    keys = {"mappers": 1, "text": {"field-delimiter": "|"}}
    agent.run({"source": postgres.source, "table": "s", "target-dir": str(target), **keys})
    assert "a column 'number' that the table lacks" in exports.error(target)
    exports.table("number int, name text, day date")
    assert exports.rows(target) == [ANN, BOB]
    exports.table(PEOPLE)
    keys = {"columns": ["id", "name", "born"]}
    assert exports.rows(target, **keys) == [ANN, BOB]
    (file,) = target.glob("part-*")
    file.write_bytes(file.read_bytes().replace(b"Ann", b"Amy"))
    assert "its checksum is not the one" in exports.error(target, **keys)
    shutil.copy(file, target / "other")
    file.unlink()
    assert "has lost" in exports.error(target)


def through_server(exports):
    return "HiveServer2" in str(exports.result.report.get("notes"))


def test_a_hive_table_is_read_from_its_partitions_files(agent, hdfs, hive4, exports):
    agent.site(filesystem=hdfs.settings, hive=hive4.settings)
    name, root = f"{hive4.database}.h", f"hdfs://localhost:8020{hdfs.root}"
    hdfs.write("h/k=1/a", b'head\n1|"a\\|b\\n\n2|\\N\n')
    hdfs.write("h/k=9/unregistered", b"head\n9|x\n")
    hdfs.write("elsewhere/a", parquet_bytes(pa.table({"n": [30], "id": pa.array([3], pa.int32())})))
    hive4.execute(
        f"CREATE DATABASE {hive4.database}",
        f"""CREATE EXTERNAL TABLE {name} (id int, s string, n bigint) PARTITIONED BY (k int)
            ROW FORMAT DELIMITED FIELDS TERMINATED BY '|' ESCAPED BY '\\\\' LOCATION '{root}/h'
            TBLPROPERTIES ('skip.header.line.count'='1')""",
        f"ALTER TABLE {name} ADD PARTITION (k=1) PARTITION (k=2) LOCATION '{root}/elsewhere'",
        f"ALTER TABLE {name} PARTITION (k=2) SET FILEFORMAT PARQUET",
    )
    exports.table("id int, k int, s text, n int")
    rows = [(1, 1, '"a|b\n', None), (2, 1, None, None), (3, 2, None, 30)]
    assert exports.rows(export_hive_table=name) == rows
    assert not through_server(exports)
    assert exports.rows(export_hive_table=name, partition={"k": 2}) == rows[2:]
    assert "no such partition" in exports.error(export_hive_table=name, partition={"k": 9})
    assert "does not exist" in exports.error(export_hive_table=name + "x")

    hdfs.call("PUT", "h/k=1/a", "SETPERMISSION", permission="0").raise_for_status()
    assert exports.rows(export_hive_table=name, partition={"k": 1}) == rows[:2]
    assert through_server(exports)


def test_a_hive_tables_files_and_its_query_agree(agent, hdfs, hive4, exports):
    agent.site(filesystem=hdfs.settings, hive=hive4.settings)
    name, null = f"{hive4.database}.h", "__HIVE_DEFAULT_PARTITION__"
    hdfs.write(f"h/m=3/k={null}/a", "\n1\1é\1x\n2\n")
    hdfs.write("h/m=3/k=a/a", "3\1\\N\1y\n")
    hdfs.write("h/m=01/k=a/a", "4\n")
    hdfs.write("h/m=1/k=a/a", "5\n")
    hdfs.write("h/m=02/k=a/a", "6\n")
    hdfs.write("h/m=4/k=a/a", f"7\1abc\1{'x' * 9000}\n\n" * 300)
    hive4.execute(
        f"CREATE DATABASE {hive4.database}",
        f"""CREATE EXTERNAL TABLE {name} (id int, c char(3), s string) PARTITIONED BY (m string, k string)
            LOCATION 'hdfs://localhost:8020{hdfs.root}/h'""",
        f"MSCK REPAIR TABLE {name}",
        f"ALTER TABLE {name} PARTITION COLUMN (m int)",  # Leaves 01 as it is spelled.
    )
    exports.table("id int, c text, s text, m int, k text")

    def pick(by_query, **partition):
        rows = exports.rows(export_hive_table=name, partition=partition, mappers=3)
        assert through_server(exports) == by_query, exports.result.report["notes"]
        return rows

    assert [row[0] for row in pick(True, m="01")] == [4, 5]
    assert pick(True, m="02") == [(6, None, None, 2, "a")]
    assert [row[0] for row in pick(False, m=4)] == [7] * 300 + [None] * 300
    rows = [(1, "é  ", "x", 3, None), (2, None, None, 3, None), (3, None, "y", 3, "a"), (None, None, None, 3, None)]
    assert pick(False, m=3) == rows
    hdfs.call("PUT", f"h/m=3/k={null}/a", "SETPERMISSION", permission="0").raise_for_status()
    assert pick(True, m=3) == rows
    assert pick(True, k=null) == [row for row in rows if row[4] is None]


def test_each_file_of_a_hive_table_has_its_types_checked(agent, hdfs, hive4, exports):
    agent.site(filesystem=hdfs.settings, hive=hive4.settings)
    name, table = f"{hive4.database}.h", pa.table({"at": [datetime(2020, 7, 1, 12)], "c": ["a"]})
    hdfs.write("h/z/a", parquet_bytes(table))
    hive4.execute(
        f"CREATE DATABASE {hive4.database}",
        f"""CREATE EXTERNAL TABLE {name} (`at` timestamp, c char(2)) PARTITIONED BY (k char(2)) STORED AS PARQUET
            LOCATION 'hdfs://localhost:8020{hdfs.root}/h'""",
        f"ALTER TABLE {name} ADD PARTITION (k='z') LOCATION 'hdfs://localhost:8020{hdfs.root}/h/z'",
    )
    exports.table("at timestamp, c text, k text")
    assert exports.rows(export_hive_table=name, partition={"k": "z"}) == [(datetime(2020, 7, 1, 12), "a ", "z ")]
    assert not through_server(exports)
    sparks = table.replace_schema_metadata({"org.apache.spark.version": "3.5.0"})
    hdfs.write("h/z/b", parquet_bytes(sparks, use_deprecated_int96_timestamps=True))
    assert exports.rows(export_hive_table=name, partition={"k": "z"}) == sorted(hive4.query(f"SELECT * FROM {name}"))
    assert "hold the column 'at' in another type" in str(exports.result.report["notes"])


def test_a_view_comes_through_hiveserver2_with_exact_values(agent, hdfs, hive, exports):
    agent.site(filesystem=hdfs.settings, hive=hive.settings)
    hdfs.write("h/a", b"1\1true\1-128\0010.1\0011e23\1-1.05\0011582-10-10\0012024-03-10 02:30:00.000001\1/wA=\1a\2b\n")
    hdfs.write("h/b", b"".join(b"%d\n" % i for i in range(2, 9000)))
    hive.execute(
        f"CREATE DATABASE {hive.database}",
        f"""CREATE EXTERNAL TABLE {hive.database}.h (id bigint, ok boolean, tiny tinyint, f float, d double,
            n decimal(38,2), `day` date, `at` timestamp, raw binary, list array<string>)
            LOCATION 'hdfs://localhost:8020{hdfs.root}/h'""",
        f"""CREATE VIEW {hive.database}.v AS
            SELECT *, repeat('x\\n', IF(id = 5000, 5000000, 0)) `long text` FROM {hive.database}.h""",
    )
    columns = """id int, ok bool, tiny int2, f real, d float8, n numeric(4,2), day date, at timestamp(%d), raw bytea,
        list jsonb, "Long Text" text"""
    exports.table(columns % 6)
    rows = exports.rows(export_hive_table=f"{hive.database}.v")
    at = datetime(2024, 3, 10, 2, 30, 0, 1)
    assert rows[0] == (1, True, -128, 0.1, 1e23, Decimal("-1.05"), date(1582, 10, 10), at, b"\xff\0", ["a", "b"], "")
    assert rows[1:] == [(i, *[None] * 9, "x\n" * (5000000 if i == 5000 else 0)) for i in range(2, 9000)]
    assert through_server(exports)
    exports.table(columns % 3)
    error = exports.error(export_hive_table=f"{hive.database}.v")
    assert "row 1, column 'at': '2024-03-10 02:30:00.000001' would be rounded by timestamp(3)" in error


def test_a_table_that_an_import_made_comes_back_from_its_files(agent, postgres, hdfs, hive, exports):
    agent.site(filesystem=hdfs.settings, hive=hive.settings)
    exports.table("""id int2, "Net Price" numeric(9,2), day date, t time, at timestamp(3), z timestamptz, f real,
        raw bytea, s text, k text""")
    postgres.execute("CREATE TABLE s (LIKE t)", "INSERT INTO s (id, k) VALUES (2, 'a/b')")
    at = datetime(1969, 12, 31, 23, 59, 59, 1000)
    instant = at.replace(microsecond=1, tzinfo=UTC)
    postgres.insert("s", [(1, Decimal("-1.50"), at.date(), at.time(), at, instant, 0.1, b"\0", "\\N\n\1", "a/b")])
    for file_format in ("text", "avro", "parquet", "sequence"):
        name = f"{hive.database}.{file_format}_table"
        keys = {"format": file_format, "partition-by": ["k"], "target-dir": hdfs.path(file_format), "mappers": 1}
        agent.run({"source": postgres.source, "table": "s", "hive-table": name, **keys})
        assert exports.rows(export_hive_table=name) == postgres.query("SELECT * FROM s ORDER BY 1"), file_format
        assert not through_server(exports), exports.result.report["notes"]
