"""Delimited text in each style, read back by Python's csv, DuckDB and the codecs' own tools."""

import csv
import random
import subprocess

import duckdb
import pytest

from support.readers import csv_rows, data_files

AWKWARD = ["\ufeffmark", "", "null", "\\N", '"', ' "a"', 'a"b', "a,b", "a\rb", "a\r\nb", "end\\", "größe", "x," * 90000]


@pytest.fixture
def values(postgres):
    generator = random.Random(1)
    values = AWKWARD + ["".join(generator.choices('ab ,;"\\\r\n', k=generator.randrange(8))) for _ in range(500)]
    postgres.execute("CREATE TABLE notes (body TEXT, id INT PRIMARY KEY)")
    postgres.insert("notes", [(value, i) for i, value in enumerate([*values, None])])
    return values


def job(database, folder, **keys):
    return {"source": database.source, "table": "notes", "mappers": 1, "target-dir": folder, **keys}


def test_each_style_gives_every_value_back(agent, postgres, values, tmp_path):
    escaped = {"escapechar": "\\", "doublequote": False}
    styles = {
        "minimal": ({}, {}),
        "all": ({"quoting": "all", "field-delimiter": ";"}, {"delimiter": ";"}),
        "enclosed": ({"enclose": '"', "escape": "\\"}, escaped),
        "escaped": ({"escape": "\\"}, {**escaped, "quoting": csv.QUOTE_NONE}),
    }
    agent.run(*(job(postgres, name, text=style) for name, (style, _) in styles.items()))
    for name, (_, dialect) in styles.items():
        wanted = [(value, str(i)) for i, value in enumerate([*values, "null"])]
        assert csv_rows(tmp_path / name, **dialect) == wanted, name


def test_each_codec_is_read_by_its_tool_and_by_duckdb(agent, postgres, values, tmp_path):
    codecs = {"gzip": ".gz", "zstd": ".zst", "bzip2": ".bz2"}
    agent.run(
        job(postgres, "none"),
        *(job(postgres, codec, compression=codec) for codec in codecs),
        *(job(postgres, f"empty-{codec}", compression=codec, where="id < 0") for codec in codecs),
    )
    for codec, extension in codecs.items():
        for folder, wanted in (codec, (tmp_path / "none/part-m-00000").read_bytes()), (f"empty-{codec}", b""):
            assert subprocess.check_output([codec, "-dc", tmp_path / folder / f"part-m-00000{extension}"]) == wanted

    options = """columns={'body': 'TEXT', 'id': 'INT'}, auto_detect=false, new_line='\\n', quote='"', escape='"',
        nullstr='null', allow_quoted_nulls=false"""
    for folder in "none", "gzip", "zstd":
        rows = duckdb.execute(f"FROM read_csv('{tmp_path}/{folder}/part-*', {options}) ORDER BY id").fetchall()
        assert [body for body, _ in rows] == [*values, None], folder


def test_header_markers_and_replacement(agent, sqlite, tmp_path):
    sqlite.execute("CREATE TABLE notes (id INTEGER PRIMARY KEY, body TEXT, stars INT)")
    sqlite.insert("notes", [(1, "a|b\nc", 3), (2, None, None)])
    style = {
        "header": True,
        "field-delimiter": "|",
        "replace-delimiters": " ",
        "null-string": "?",
        "null-non-string": "",
    }
    agent.run(job(sqlite, "out", text=style, mappers=2))
    assert [path.read_text() for path in data_files(tmp_path / "out")] == [
        "id|body|stars\n1|a b c|3\n",
        "id|body|stars\n2|?|\n",
    ]


def test_a_value_that_the_style_cannot_hold_publishes_nothing(agent, sqlite, tmp_path):
    sqlite.execute("CREATE TABLE notes (id INTEGER PRIMARY KEY, body TEXT)")
    sqlite.insert("notes", [(1, "a,b"), (2, "null")])
    result = agent.run(*(job(sqlite, f"out{i}", text={"quoting": "none"}, where=f"id = {i}") for i in (1, 2)), expect=1)
    for report, cause in zip(result.reports, ["holds a delimiter", "equals the NULL marker"], strict=True):
        assert f"column 'body': a value {cause}" in report["error"]
    assert not list(tmp_path.glob("out*/part-*"))


def test_hive_reads_escapes_long_binary_and_empty_compressed_files(agent, postgres, values, hdfs, hive):
    agent.site(filesystem=hdfs.settings, hive=hive.settings)
    payload = bytes(range(256)) * 40
    postgres.execute(
        f"ALTER TABLE notes ADD payload BYTEA; UPDATE notes SET payload = '\\x{payload.hex()}' WHERE id = 3"
    )
    keys = {"format": "text", "hive-table": f"{hive.database}.notes"}
    agent.run(job(postgres, hdfs.path("notes"), compression="bzip2", **keys))
    for codec in "gzip", "bzip2":
        agent.run(job(postgres, hdfs.path("notes"), compression=codec, where="id < 0", append=True, **keys))
    rows = sorted(hive.query(f"SELECT id, hex(body), hex(payload) FROM {hive.database}.notes"))
    assert [body for _, body, _ in rows] == [*(value.encode().hex().upper() for value in values), None]
    assert rows[3][2] == payload.hex().upper()
