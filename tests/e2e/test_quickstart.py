"""The README's first command."""

import subprocess

import duckdb

from support.program import ROOT
from support.readers import avro_rows, csv_rows


def test_quickstart_runs_the_sample_jobs():
    output = subprocess.run([ROOT / "examples/quickstart"], check=True, stdout=subprocess.PIPE, text=True).stdout
    assert '2,"Nuts, Bolts & Co",Leeds,2022-07-01' in output
    assert len(csv_rows(ROOT / "out/customers")) == 5
    totals = duckdb.execute(f"SELECT count(*), sum(total) * 100 FROM '{ROOT}/out/orders/*.parquet'").fetchone()
    assert totals == (10000, sum(n * 7919 % 50000 for n in range(1, 10001)))
    assert sorted(row[0] for row in avro_rows(ROOT / "out/unpaid")) == list(range(10, 10001, 10))
