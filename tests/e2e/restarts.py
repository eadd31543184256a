"""Servers die in mid-run and come back. Only `tests/run faults` runs these, on servers started for them alone."""

import os
import subprocess
import threading

import pytest

from support.faults import MODES, Follower, HdfsStore
from support.hadoop import Hive
from support.program import ROOT
from support.relay import Relay


@pytest.fixture
def restart():
    """Kills and starts a server, the first time that it is called."""
    assert os.environ.get("DISPOSABLE_CLUSTER") == os.environ["CLUSTER_DIR"], "these servers may be in use"

    def once(server):
        if first.acquire(blocking=False):
            subprocess.run([ROOT / "tests/cluster/cluster", "restart", server], check=True)
            once.done.set()

    first, once.done = threading.Lock(), threading.Event()
    return once


@pytest.mark.parametrize("mode", MODES)
def test_a_datanode_restarts_during_an_upload(agent, postgres, hdfs, restart, mode):
    job = Follower(agent, postgres, HdfsStore(agent, hdfs, None), mode, mappers=1)
    agent.site(filesystem=hdfs.settings)
    ((late,),) = postgres.query("SELECT md5('90000')")

    def hold_rows(data):
        if late.encode() in data:
            restart("datanode")

    with Relay(postgres.port) as relay:
        job.job["source"] = relay.source(postgres)
        job.change()
        job.recover()
        job.change(100_000, width=8)
        relay.cuts = hold_rows
        print(job.run(expect=None))
        assert restart.done.wait(200)
        job.recover()


def test_hive_restarts_after_the_commit(agent, postgres, hdfs, restart):
    job = Follower(agent, postgres, HdfsStore(agent, hdfs, None), "append", **{"hive-table": postgres.name})
    job.change()
    with Relay(10000) as relay:
        agent.site(filesystem=hdfs.settings, hive={"url": f"jdbc:hive2://127.0.0.1:{relay.port}", "username": "tester"})
        relay.cuts = lambda data: b"CREATE EXTERNAL TABLE" in data and restart("hive")
        assert job.run(expect=None)["published"]
        assert restart.done.wait(200)
        job.change()
        rows = job.recover()
    assert sorted(
        (str(key), v) for key, v in Hive("default", 10000).query(f"SELECT id, v FROM {postgres.name}")
    ) == sorted(rows)
