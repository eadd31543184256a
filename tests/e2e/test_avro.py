"""Avro containers, read back by fastavro and by Avro C's tools."""

import datetime as dt
import subprocess
from decimal import Decimal

import fastavro

from support.readers import avro_rows


def job(database, folder, **keys):
    return {"source": database.source, "table": "items", "format": "avro", "mappers": 1, "target-dir": folder, **keys}


def header(folder):
    with (folder / "part-m-00000.avro").open("rb") as file:
        return fastavro.reader(file).metadata


def test_each_codec_keeps_every_row_and_an_empty_file_is_valid(agent, postgres, tmp_path):
    postgres.execute(f"CREATE TABLE items AS SELECT n, repeat('x', n % 300) AS body FROM {postgres.series(5000)}")
    codecs = {"none": "null", "snappy": "snappy", "deflate": "deflate", "gzip": "deflate", "zstd": "zstandard"}
    agent.run(job(postgres, "empty", where="n < 0"), *(job(postgres, codec, compression=codec) for codec in codecs))
    for codec, name in codecs.items():
        assert header(tmp_path / codec)["avro.codec"] == name
        assert avro_rows(tmp_path / codec) == [(n, "x" * (n % 300)) for n in range(1, 5001)], codec
    assert header(tmp_path / "empty")["avro.codec"] == "snappy"
    assert avro_rows(tmp_path / "empty") == []
    for folder, count in ("snappy", 5000), ("deflate", 5000), ("empty", 0):
        assert len(subprocess.check_output(["avrocat", tmp_path / folder / "part-m-00000.avro"]).splitlines()) == count


def test_logical_types_at_their_limits(agent, postgres, tmp_path):
    postgres.execute('CREATE TABLE items ("Amount" NUMERIC(38,0), day DATE, coarse TIMESTAMP(3), fine TIMESTAMP(6))')
    edges = [sign * 2**bits + step for bits in range(7, 126, 8) for sign in (1, -1) for step in (-1, 0)]
    amounts = [Decimal(n) for n in [0, 10**38 - 1, 1 - 10**38, *edges]]
    moments = [dt.datetime(1, 1, 1, 0, 0, 0, 1000), dt.datetime(9999, 12, 31, 23, 59, 59, 999000)]
    rows = [(amount, moments[i % 2].date(), moments[i % 2], moments[i % 2]) for i, amount in enumerate(amounts)]
    postgres.insert("items", rows)
    agent.run(job(postgres, "out"), env={"TZ": "Asia/Shanghai"})

    assert avro_rows(tmp_path / "out") == [
        (amount, day, moment.replace(tzinfo=dt.UTC), moment.isoformat(" ", "milliseconds"))
        for amount, day, moment, _ in rows
    ]
    metadata = header(tmp_path / "out")
    assert (metadata["writer.time.zone"], metadata["writer.proleptic"]) == ("UTC", "true")
    assert '"default":null,"columnName":"Amount"' in metadata["avro.schema"]
