"""Sqoop's command line, beyond what was recorded."""

import os
import re
import shlex
import socket
import struct
import subprocess
import zlib
from functools import partial
from pathlib import Path

import fastavro
import pyarrow
import pytest
import yaml

from support.program import PROGRAM
from support.readers import avro_rows, data_files
from support.recordings import Replay

LOGIN = "--connect {url} --username {user}"
OFFLINE = "--connect jdbc:mysql://127.0.0.1:13306/shop"


def printed(agent, line):
    return yaml.safe_load(agent(*shlex.split(line), "--print-job").stdout)


def texts(folder):
    return [path.read_bytes().decode() for path in data_files(folder)]


def test_spellings(agent):
    plain = printed(agent, f"import {OFFLINE} --table t --num-mappers 1")
    assert plain == {
        "name": "t",
        "source": {"url": "jdbc:mysql://127.0.0.1:13306/shop"},
        "table": "t",
        "mappers": 1,
        "target-dir": "t",
        "format": "text",
        "compression": "none",
        "types": "compatible",
    }
    agent.write("saved.txt", "\ufeff# Saved on Windows\r\n--table\r\n\r\n  't'\r\n--m=\\\r\n  1\r\n")
    agent.write("mac.txt", "# Saved with CR alone\r--table\rt\r-m\r1\r")
    for rest in (
        "-table=t -m1",
        "--table '\"t\"' -m=1 -m 9 ''",
        "--table=t --m 1 --direct",
        "--options-file saved.txt",
        "--options-file mac.txt",
    ):
        assert printed(agent, f"import {OFFLINE} {rest}") == plain, rest
    for last in ("-last value 5", "-last-value 5", "--last-value \"'5'\""):
        job = printed(agent, f"import {OFFLINE} --table t --incremental append --check-column id {last}")
        assert job["incremental"]["from"] == "5"

    job = printed(
        agent, f"import {OFFLINE} --table t --hive-import --hive-database d --target-dir x --delete-target-dir"
    )
    assert (job["hive-table"], job["append"], "target-dir" in job) == ("d.t", True, False)

    for name, words in (("sqoop", ["import"]), ("sqoop-import", [])):
        (agent.folder / name).symlink_to(PROGRAM)
        words += [*OFFLINE.split(), "--table", "t", "-m", "1", "--print-job"]
        assert yaml.safe_load(agent.wait(agent.start(*words, program=[agent.folder / name])).stdout) == plain
    link = [agent.folder / "sqoop"]
    assert "did you mean 'import'" in agent.wait(agent.start("imprt", program=link), expect=1).stderr
    assert "import-all-tables" in agent.wait(agent.start("help", program=link)).stdout
    assert "--hive-import" in agent("import", "--help", expect=1).stdout == agent("help", "import").stdout
    assert "Sqoop 1.4.7" in agent("version").stdout.splitlines()


def test_mistakes_name_the_flag(agent):
    for rest, message in {
        "--num-mapper 2": "did you mean --num-mappers",
        "-mappers 2": "did you mean --num-mappers",
        "--m1": "Unrecognized argument: --m1",
        "-m 0": "--num-mappers: 'mappers' must be",
        "--where -P": "Missing argument for option: where",
        "--incremental LastModified --check-column c": "write append or lastmodified",
        "--direct=true": "--direct takes no value",
        "–m 1": "typographic dash",
        "-–where x": "typographic dash",
        "--where “city =’sec-bad’”": "typographic quotes",
        "--where 'city = ‘x’'": "typographic quotes",
        "-D a=b": "straight after 'import'",
        "--query 'SELECT 1 WHERE $CONDITIONS'": "from --table",
        "--fields-terminated-by '\\u0001'": "--fields-terminated-by must be one ASCII character",
        "--map-column-java a=Text": "--map-column-java: a column cannot be read as 'Text'",
        "--password two words": "put the password in quotes",
        "--password x --password-file y": "--password-file cannot go with --password",
        "--accumulo-table a": "--accumulo-table is not supported",
        "--validate --validator com.example.Mine": "--validator com.example.Mine is not supported",
        "--jar-file t.jar --class-name t": "--jar-file is not supported",
        "--hive-import --hive-partition-key k": "--hive-partition-value is missing",
        "-- --where=1": "'--where' after -- is not supported",
    }.items():
        error = agent("import", *shlex.split(f"{OFFLINE} --table t --print-job {rest}"), expect=1).stderr
        assert message in error and "hint: " in error and "words" not in error, (rest, error)


def test_settings_are_honoured_ignored_aloud_or_refused(agent, hdfs):
    def attempt(generic="", parameters="", expect=0):
        return agent(*shlex.split(f"import {generic} {OFFLINE}{parameters} --table t --print-job"), expect=expect)

    warnings = attempt("-Dmapreduce.map.memory.mb=1 -libjars a.jar", "?autoReconnect=true&useSSL=false").stderr
    assert [warnings.count(name) for name in ("memory.mb", "-libjars", "autoReconnect", "useSSL")] == [1, 1, 1, 0]
    for name in ("sqoop.bigdecimal.format.string=false", "dfs.encrypt.data.transfer=true", "user.timezone=CET"):
        assert f"-D {name.split('=')[0]} is not supported" in attempt(f"-D {name}", expect=1).stderr
    assert "serverTimezone=GMT+8 has no effect" in attempt(parameters="?serverTimezone=GMT%2B8").stderr
    assert "would shift" in attempt(parameters="?serverTimezone=CET&useLegacyDatetimeCode=false", expect=1).stderr

    setting = "<property><name>mapreduce.output.fileoutputformat.compress</name><value>true</value></property>"
    agent.write("more.xml", f"<configuration>{setting}</configuration>")
    job = yaml.safe_load(attempt(f"-conf more.xml -fs {hdfs.settings['url']} -Dagent.min-rows=3").stdout)
    assert (job["compression"], job["min-rows"]) == ("deflate", 3)
    assert re.fullmatch(r"webhdfs://localhost:9870/user/[^/]+/t", job["target-dir"])

    agent.site(defaults={"types": "sqoop", "compression": "gzip", "format": "parquet"})
    job = yaml.safe_load(attempt().stdout)
    assert ("types" in job, "compression" in job, job["format"]) == (False, False, "text")


def test_a_printed_job_keeps_any_text_and_no_password(agent, sqlite):
    sqlite.execute("CREATE TABLE t (s TEXT)")
    values = ["${HOME}", "it's", "a: #b", "x\ty\nz", '\\ " é \u2028 \x85', "“kept”"]
    sqlite.insert("t", [(value,) for value in [*values, "other"]])
    listed = ", ".join("'" + value.replace("'", "''") + "'" for value in values)
    flags = ["--connect", "jdbc:sqlite:source.db", "--table", "t", "--where", f"s IN ({listed})", "--as-avrodatafile"]
    agent("run", agent.write("far/t.yaml", agent("import", *flags, "-m1", "--print-job").stdout))
    assert avro_rows(agent.folder / "t") == [(value,) for value in values]

    agent.write("params", "password = hush\nuseSSL: true\n")
    for login, url in {
        "jdbc:mysql://127.0.0.1:13306/d --password hush": "jdbc:mysql://127.0.0.1:13306/d",
        "jdbc:mysql://127.0.0.1:13306/d?password=hush&user=u": "jdbc:mysql://127.0.0.1:13306/d?user=u",
        "jdbc:mysql://127.0.0.1:13306/d?user=u&password=hush": "jdbc:mysql://127.0.0.1:13306/d?user=u",
        "postgresql://u:hush@127.0.0.1:15432/d": "postgresql://u@127.0.0.1:15432/d",
        "odbc:DSN=d;PWD={hu;sh};UID=u": "odbc:DSN=d;UID=u",
        "jdbc:mysql://127.0.0.1:13306/d --connection-param-file params": "jdbc:mysql://127.0.0.1:13306/d?useSSL=true",
    }.items():
        job = printed(agent, f"import --table t --connect {login}")
        assert job["source"] == {"url": url, "password-env": "SQOOP_PASSWORD"}


def test_passwords(agent, mariadb, hdfs):
    user = mariadb.name
    mariadb.execute("CREATE TABLE t (id INT)", f"CREATE USER {user}@localhost IDENTIFIED BY 'hush hush'")
    try:
        mariadb.execute(f"GRANT SELECT ON {mariadb.name}.* TO {user}@localhost")
        agent.site(filesystem=hdfs.settings)
        hdfs.write("password", b"hush hush")
        flags = ["import", "--table", "t", "--target-dir", hdfs.path("t"), "--append", "-m1", "--username", user]
        url = f"jdbc:{mariadb.url}"
        agent(*flags, "--connect", url, "--password-file", hdfs.path("password"))
        agent(*flags, "--connect", f"{url}?password=hush%20hush")
        assert "Access denied" in agent(*flags, "--connect", url, "--password", "wrong", expect=1).stderr

        # While it waits for -P, which outranks --password.
        command = [PROGRAM, *flags, "--connect", f"{url}?password=unseen1", "--password", "unseen2", "-P"]
        pipe = subprocess.PIPE
        with subprocess.Popen(command, cwd=agent.folder, stdin=pipe, stderr=pipe, start_new_session=True) as process:
            while b"Enter password" not in (said := os.read(process.stderr.fileno(), 4096)):
                assert said
            assert b"unseen" not in Path(f"/proc/{process.pid}/cmdline").read_bytes()
            log = process.communicate(b"hush hush\n")[1]
        assert process.returncode == 0, log
        assert hdfs.names("t") == [".agent", "_SUCCESS", "part-m-00000", "part-m-00001", "part-m-00002"]
    finally:
        mariadb.execute(f"DROP USER {user}@localhost")


def sqoop_spelling(value, delimiter=",", quote="", escape="", always=False):
    """Sqoop's steps for one field."""
    if escape:
        value = value.replace(escape, escape * 2)
        for special in quote or (delimiter, "\n"):
            value = value.replace(special, escape + special)
    return quote + value + quote if always or delimiter in value or "\n" in value else value


def test_text_is_sqoops_with_its_flags(agent, sqlite):
    values = ["", "null", "\\N", "a,b", "a\rb", "a\nb", 'a"b', "it's", "a\\", "\1", "\ufeffx", "x," * 5000, None]
    sqlite.execute("CREATE TABLE t (id INTEGER PRIMARY KEY, s TEXT, n INT)")
    sqlite.insert("t", [(i, value, None) for i, value in enumerate(values)])

    def run(flags):
        line = f"import --connect {sqlite.url} --table t -m 1 --delete-target-dir --validate {flags}"
        return agent(*shlex.split(line)).stderr

    for flags, style in {
        "--escaped-by \\\\": {"escape": "\\"},
        "--mysql-delimiters --fields-terminated-by '|'": {"quote": "'", "escape": "\\"},
        "--enclosed-by '\"' --escaped-by \\\\": {"quote": '"', "escape": "\\", "always": True},
        "--optionally-enclosed-by '\"'": {"quote": '"'},
    }.items():
        for marker in ("null", "\\N", ""):
            log = run(f"{flags} --null-string '{marker.replace(chr(92), chr(92) * 2)}'")
            rows = [(str(i), marker if value is None else value, "null") for i, value in enumerate(values)]
            wanted = "".join(",".join(sqoop_spelling(field, **style) for field in row) + "\n" for row in rows)
            assert texts(agent.folder / "t") == [wanted], (flags, marker)
            assert "1 value was written as asked" in log

    assert "1 value was written as asked" in run("--where 'id IN (0, 1, 3, 12)' --null-string ''")
    assert texts(agent.folder / "t") == ['0,,null\n1,null,null\n3,"a,b",null\n12,,null\n']
    run("--where 'id IN (1, 3, 4, 5, 9)' --hive-drop-import-delims --null-non-string 0")
    assert texts(agent.folder / "t") == ['1,"null",0\n3,"a,b",0\n4,ab,0\n5,ab,0\n9,,0\n']


def unpack_hadoop_frames(codec, data):
    text = b""
    while data:
        size, packed = struct.unpack_from(">II", data)
        assert size <= 256 * 1024 * 5 // 6 - 32
        text, data = text + pyarrow.decompress(data[8 : 8 + packed], size, codec, True), data[8 + packed :]
    return text


def test_hadoops_codecs_for_text(agent, sqlite):
    sqlite.execute(f"CREATE TABLE t AS SELECT n + 0 AS n FROM {sqlite.series(100000)}")
    wanted = "".join(f"{n}\n" for n in range(1, 100001))
    for codec, name, unpack in (
        ("org.apache.hadoop.io.compress.SnappyCodec", "part-m-00000.snappy", partial(unpack_hadoop_frames, "snappy")),
        ("lz4", "part-m-00000.lz4", partial(unpack_hadoop_frames, "lz4_raw")),
        ("default", "part-m-00000.deflate", zlib.decompress),
    ):
        flags = ["--table", "t", "-m1", "--delete-target-dir", "--validate", "--compression-codec", codec]
        agent("import", "--connect", sqlite.url, *flags)
        assert unpack((agent.folder / "t" / name).read_bytes()).decode() == wanted


def test_avro_is_as_java_would_have_it(agent, mariadb):
    replay = Replay(agent, mariadb)
    replay.sql(
        "CREATE TABLE t (id INT PRIMARY KEY, `größe$` DATE, `first name` DATETIME, flag TINYINT(1));"
        "INSERT INTO t VALUES (1, '1000-01-01', '1500-03-01 12:00:00', 1), (2, '1582-10-15', NULL, 0);"
        "CREATE TABLE copy LIKE t"
    )
    replay.command(f"import {LOGIN} --table t -m 1 --as-avrodatafile --class-name com.example.Row")
    with (agent.folder / "t/part-m-00000.avro").open("rb") as file:
        schema = fastavro.reader(file).writer_schema
    assert schema["name"] == "com.example.Row"
    assert [(f["name"], f["sqlType"]) for f in schema["fields"][1:3]] == [("größe_", "91"), ("firstname", "93")]
    assert avro_rows(agent.folder / "t") == [
        (1, -30609792000000, -14825764800000, True),
        (2, -12219292800000, None, False),
    ]
    replay.command(f"export {LOGIN} --table copy --export-dir t --input-fields-terminated-by ,")
    assert mariadb.query("SELECT * FROM copy ORDER BY id") == mariadb.query("SELECT * FROM t ORDER BY id")


def test_a_script_feeds_the_last_value_back(agent, postgres):
    replay = Replay(agent, postgres)
    replay.sql(
        "CREATE TABLE t (id INT PRIMARY KEY, at TIMESTAMP); INSERT INTO t VALUES (1, '2020-01-01'), (3, '2020-01-03')"
    )
    line = f"import {LOGIN} --table t -m 1"

    def increment(last):
        log = replay.command(f"{line} --incremental append --check-column id --last-value {last}").stderr
        assert re.search(r"INFO mapreduce.ImportJobBase: Transferred \d+ bytes in [\d.]+ seconds \(.*/sec\)", log)
        return int(re.search(r"Retrieved (\d+) records\.", log)[1]), re.search(r"  --last-value (.*)\n\Z", log)[1]

    assert increment(0) == (2, "3")
    replay.sql("INSERT INTO t VALUES (2, '2020-01-02'), (4, '2020-01-04')")  # 2 commits late.
    assert increment(3) == (2, "4")
    replay.command(f"{line} --append --where 'id = 0'")
    assert increment(4) == (0, "4")
    assert increment(2) == (2, "4")
    assert [len(text.splitlines()) for text in texts(agent.folder / "t")] == [2, 2, 0, 2]

    line = f"import {LOGIN} --table t --target-dir merged --incremental lastmodified --check-column at"
    replay.command(f"import {LOGIN} --table t --target-dir merged -m 3")
    assert "--merge-key or --append is required" in replay.command(line, expect=1).stderr
    replay.sql("UPDATE t SET at = '2021-01-01' WHERE id = 4")
    replay.command(f"{line} --merge-key id --last-value '2020-06-01 00:00:00.0' --validate")
    assert [path.name for path in data_files(agent.folder / "merged")] == ["part-r-00000"]
    assert sorted(texts(agent.folder / "merged")[0].splitlines())[2:] == [
        "3,2020-01-03 00:00:00.0",
        "4,2021-01-01 00:00:00.0",
    ]


def test_appending_to_sqoops_strings_keeps_their_spelling(agent, postgres, hdfs, hive4):
    replay, table = Replay(agent, postgres), f"{hive4.database}.t"
    agent.site(filesystem=hdfs.settings, hive=hive4.settings)
    replay.sql("CREATE TABLE t AS SELECT '2020-01-02 03:04:05'::timestamp a, '2020-01-02 03:04:05.5+01'::timestamptz b")
    hdfs.write("t/part-m-00000", b"")
    hive4.execute(
        f"CREATE DATABASE {hive4.database}",
        f"CREATE EXTERNAL TABLE {table} (a STRING, b STRING) LOCATION '{hdfs.path('t')}'",
    )
    replay.command(f"import {LOGIN} --table t -m 1 --hive-import --hive-table {table}")
    assert hdfs.read("t/part-m-00001") == b"2020-01-02 03:04:05.0\0012020-01-02 02:04:05.5\n"


def test_all_tables(agent, mariadb):
    replay = Replay(agent, mariadb)
    replay.sql("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1), (2); CREATE VIEW v AS SELECT id FROM t")
    replay.command(f"import-all-tables {LOGIN} -m 2 --autoreset-to-one-mapper --exclude-tables gone")
    assert (texts(agent.folder / "t"), texts(agent.folder / "v")) == (["1\n", "2\n"], ["1\n2\n"])
    replay.command(f"import-all-tables {LOGIN} -m 1 --warehouse-dir w --as-sequencefile --package-name p")
    assert b"\3p.v" in (agent.folder / "w/v/part-m-00000").read_bytes()


@pytest.mark.parametrize("kind", ["mariadb", "postgres"])
def test_a_url_with_several_hosts(request, agent, kind):
    replay = Replay(agent, request.getfixturevalue(kind))
    replay.sql("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1), (2); CREATE TABLE copy (id INT)")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        login = replay.fill(LOGIN).replace("//", f"//127.0.0.1:{closed.getsockname()[1]},")
        replay.command(f"import {login} --table t -m 2")
        assert texts(agent.folder / "t") == ["1\n", "2\n"]
        # MySQL's driver takes any host but the first for a replica.
        replay.command(f"export {login} --table copy --export-dir t", expect=int(kind == "mariadb"))
        assert replay.sql("SELECT COUNT(*) FROM copy") == ("0\n" if kind == "mariadb" else "2\n")


def test_hive(agent, mariadb, hdfs, hive4):
    replay, database = Replay(agent, mariadb), hive4.database
    agent.site(filesystem=hdfs.settings, hive=hive4.settings)
    hive4.execute(f"CREATE DATABASE {database} LOCATION '{hdfs.root}'")
    replay.sql(
        "CREATE TABLE t (id INT PRIMARY KEY, s TEXT, price DECIMAL(8,2), flag TINYINT(1), at DATETIME);"
        "INSERT INTO t VALUES (1, 'a,\\nb', 1.50, 1, '2020-01-02 03:04:05'), (2, NULL, NULL, NULL, NULL)"
    )
    line = f"import {LOGIN} --table t -m 1 --hive-import --hive-database {database}"
    scratch = f"--target-dir {hdfs.path('scratch')} --delete-target-dir"
    for day, flags in (("a", scratch), ("a", scratch), ("b", ""), ("b", "--hive-overwrite --validate")):
        partition = f"--hive-partition-key day --hive-partition-value {day}"
        log = replay.command(
            f"{line} {flags} {partition} --mysql-delimiters --map-column-hive 'price=DECIMAL(9%2C3)'"
        ).stderr
    assert "Hive import complete." in log and not hdfs.exists("scratch")
    rows = sorted((day, i, s, str(price)) for i, s, price, _, _, day in hive4.query(f"SELECT * FROM {database}.t"))
    one, two = (1, "a,\nb", "1.500"), (2, None, "None")
    assert rows == [("a", *one), ("a", *one), ("a", *two), ("a", *two), ("b", *one), ("b", *two)]
    assert "exists" in replay.command(f"{line} --create-hive-table", expect=1).stderr

    # A table that Sqoop made, with a script that deletes the table's own folder to replace its rows.
    hive4.execute(
        f"CREATE EXTERNAL TABLE {database}.old (id INT, s STRING, price DOUBLE, flag BOOLEAN, `at` STRING) "
        f"ROW FORMAT DELIMITED FIELDS TERMINATED BY '\\001' LOCATION '{hdfs.path('old')}'"
    )
    hdfs.call("DELETE", "old", "DELETE", recursive="true")
    hdfs.write("old/part-m-00000", b"9\1stale\1null\1null\1null\n")
    flags = "--hive-drop-import-delims --null-string NA --null-non-string ''"
    replay.command(f"{line} --hive-table old --target-dir {hdfs.path('old')} --delete-target-dir {flags}")
    assert hive4.query(f"SELECT * FROM {database}.old") == [
        (1, "a,b", 1.5, True, "2020-01-02 03:04:05.0"),
        (2, "NA", None, None, "NA"),
    ]

    catalog = f"--hcatalog-database {database} --hcatalog-table h"
    catalog += " --hcatalog-partition-keys y,m --hcatalog-partition-values 1,2"
    replay.command(
        f"import {LOGIN} --table t {catalog} --create-hcatalog-table --hcatalog-storage-stanza 'stored as parquet'"
    )
    replay.sql("CREATE TABLE copy LIKE t")
    replay.command(f"export {LOGIN} --table copy {catalog}")
    assert mariadb.query("SELECT * FROM copy ORDER BY id") == mariadb.query("SELECT * FROM t ORDER BY id")

    hdfs.call("PUT", "by_id", "MKDIRS").raise_for_status()
    hive4.execute(
        f"CREATE EXTERNAL TABLE {database}.by_id (s STRING) PARTITIONED BY (y STRING, id INT) STORED AS PARQUET "
        f"LOCATION '{hdfs.path('by_id')}'"
    )
    catalog = f"--hcatalog-database {database} --hcatalog-table by_id --hive-partition-key y --hive-partition-value 1"
    replay.command(f"import {LOGIN} --table t --columns id,s {catalog}")
    assert sorted(hive4.query(f"SELECT id, y, s FROM {database}.by_id")) == [(1, "1", "a,\nb"), (2, "1", None)]
