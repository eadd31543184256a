"""What waits for a server waits side by side. These count and order requests, and time nothing."""

import threading
import time

from support.program import PROGRAM
from support.proxy import DATANODE, Request, remote_exception
from support.readers import csv_rows
from support.relay import Relay


def gather_uploads(proxy, count, is_wanted):
    """Holds those uploads back until `count` of them are under way."""
    barrier = threading.Barrier(count, timeout=30)

    def handle(request):
        if request.port == DATANODE and request.operation == "CREATE" and is_wanted(request):
            barrier.wait()
        return request.forward()

    proxy.handle = handle
    return barrier


def test_small_files_go_up_with_the_record_and_large_ones_before_it(agent, postgres, hdfs, proxy):
    postgres.execute("CREATE TABLE t AS SELECT n AS id, 'v' AS v FROM generate_series(1, 8) n")
    job = {"source": postgres.source, "table": "t", "target-dir": hdfs.path("t"), "delete-target": True}
    barrier = gather_uploads(proxy, 6, lambda _: True)  # Four files, _SUCCESS and the record.
    agent.run(job)
    assert not barrier.broken
    rows = [(str(n), "v") for n in range(1, 9)]
    assert sorted(csv_rows(hdfs.download("t", agent.folder / "small"))) == rows

    def refuse_rows(request):
        return remote_exception("IOException", "no room") if b",w\n" in request.body else request.forward()

    postgres.execute("UPDATE t SET v = 'w'")
    proxy.handle = refuse_rows
    assert "no room" in agent.run(job, expect=1).stderr
    assert sorted(csv_rows(hdfs.download("t", agent.folder / "kept"))) == rows

    postgres.execute("UPDATE t SET v = repeat('x', 130000) WHERE id > 4")
    proxy.handle = Request.forward
    proxy.requests.clear()
    agent.run({**job, "mappers": 1})
    uploads = [len(r.body) for r in proxy.requests if r.port == DATANODE and r.operation == "CREATE"]
    assert uploads[0] > 4 * 130000
    rows = [(str(n), "x" * 130000 if n > 4 else "w") for n in range(1, 9)]
    assert sorted(csv_rows(hdfs.download("t", agent.folder / "large"))) == rows


def test_small_tables_wait_for_hdfs_together_past_the_soft_limit_on_open_files(agent, postgres, hdfs, proxy):
    names = [f"t{n}" for n in range(6)]
    postgres.execute(*(f"CREATE TABLE {name} AS SELECT '{name}'::text AS v" for name in names))
    barrier = gather_uploads(proxy, len(names), lambda request: request.path.endswith("record.json"))
    job = {"source": postgres.source, "tables": "*", "warehouse-dir": hdfs.root}
    limited = ("prlimit", "--nofile=20:", PROGRAM)
    run = agent.start("run", "--json", "--parallel", "2", agent.write("job.yaml", job), program=limited)
    reports = agent.wait(run).reports
    assert not barrier.broken
    assert [report["job"] for report in reports] == [f"job/{name}" for name in names]
    for name in names:
        assert csv_rows(hdfs.download(name, agent.folder / name)) == [(name,)]


def test_parallel_bounds_the_merges_of_small_tables(agent, postgres, hdfs, proxy):
    postgres.execute(*(f"CREATE TABLE t{n} AS SELECT 1 AS id, DATE '2020-01-01' AS u" for n in range(4)))
    reading, counts = [], []

    def handle(request):
        if request.operation == "OPEN" and "/tmp-" in request.path:
            reading.append(request)
            counts.append(len(reading))
            time.sleep(0.3)  # Lets a table that should wait show that it does not.
            reading.pop()
        return request.forward()

    proxy.handle = handle
    incremental = {"mode": "lastmodified", "check-column": "u", "merge-key": "id"}
    job = {"source": postgres.source, "tables": "*", "warehouse-dir": hdfs.root, "incremental": incremental}
    reports = agent("run", "--json", "--parallel", "2", agent.write("job.yaml", job)).reports
    assert [report["rows"] for report in reports] == [1] * 4
    assert max(counts) <= 2


def test_tables_share_a_hive_session_and_outlive_it(agent, postgres, hdfs, hive4):
    postgres.execute(*(f"CREATE TABLE t{n} AS SELECT {n} AS id" for n in range(3)))
    table = f"{hive4.database}.*"
    with Relay(10000) as relay:
        url = hive4.settings["url"].replace(":10000", f":{relay.port}")
        agent.site(filesystem=hdfs.settings, hive={**hive4.settings, "url": url})
        opened, cut = [], []

        def watch(data):
            if b"OpenSession" in data and b"\x80\x01\x00\x01" in data:  # A call, not its reply.
                opened.append(data)
            if b"DESCRIBE" in data and b"`t2`" in data and not cut:
                cut.append(data)
                return True
            return False

        relay.cuts = watch
        job = {"source": postgres.source, "tables": "*", "warehouse-dir": hdfs.root, "hive-table": table}
        agent("run", "--json", "--parallel", "1", agent.write("job.yaml", job))
    assert (len(opened), len(cut)) == (2, 1)
    assert hive4.query(f"SELECT * FROM {hive4.database}.t2") == [(2,)]
