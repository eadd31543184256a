"""A Hive that is absent, is something else, or fails in mid-run."""

import socket
import socketserver
import struct
import threading
import time
from contextlib import ExitStack, contextmanager, suppress

import pytest

SASL_COMPLETE = b"\x05\0\0\0\0"
ROWS = [(1,), (2,), (3,)]


@contextmanager
def serving(handle):
    """Yields a port on which `handle` gets each connection."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError):
                handle(self.request)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


def answering(*replies):
    """Sends one reply per request, then stays silent."""

    def handle(client):
        for reply in replies:
            client.recv(65536)
            client.sendall(reply)
        while client.recv(65536):
            pass

    return handle


def relaying(port, on_request):
    """Passes all to a real server. `on_request` sees each request first, and may return "cut" to drop the connection
    instead, or "lose reply" to drop it a moment later."""

    def handle(client):
        muted = threading.Event()

        def copy_replies():
            with suppress(OSError):
                while (data := server.recv(65536)) and not muted.is_set():
                    client.sendall(data)

        with socket.create_connection(("localhost", port)) as server:
            threading.Thread(target=copy_replies, daemon=True).start()
            while (data := client.recv(65536)) and (fault := on_request(data)) != "cut":
                if fault == "lose reply":
                    muted.set()
                server.sendall(data)
                if muted.is_set():
                    time.sleep(1)
                    break
            server.shutdown(socket.SHUT_RDWR)

    return handle


def sized(data):
    return struct.pack(">I", len(data)) + data


def message(kind, method, sequence, body):
    return bytes([0x80, 1, 0, kind]) + sized(method) + struct.pack(">I", sequence) + body


@pytest.fixture
def job(postgres, hdfs, unique_name):
    postgres.execute("CREATE TABLE t AS SELECT n FROM generate_series(1, 3) n")
    table = f"{unique_name}.t"
    return {"source": postgres.source, "table": "t", "mappers": 1, "target-dir": hdfs.path("t"), "hive-table": table}


def test_a_server_that_is_no_usable_hive_gives_one_message_in_seconds(agent, hdfs, job):
    no_method = b"\x08\0\x02\0\0\0\x01\0"
    endless_string = message(2, b"Probe", 1, b"\x0b\0\0\x7f\0\0\0") + bytes(9 << 20)
    mocks = {
        "silent": (answering(), "", "no answer in 8 seconds"),
        "silent bare": (answering(), ";auth=noSasl", "no answer in 8 seconds"),
        "web": (answering(b"HTTP/1.1 400 Bad Request\r\n\r\n"), "", "not HiveServer2's"),
        "web bare": (answering(b"HTTP/1.1 400 Bad Request\r\n\r\n"), ";auth=noSasl", "not HiveServer2's"),
        "password": (answering(b"\x03" + sized(b"Error validating the login")), "", "login as 'ann' was refused"),
        "kerberos": (answering(b"\x03" + sized(b"Unsupported mechanism type PLAIN")), "", "wants Kerberos"),
        "huge frame": (answering(SASL_COMPLETE, b"\x7f\xff\xff\xff"), "", "over the limit"),
        "huge reply": (answering(endless_string), ";auth=noSasl", "over the limit"),
        "deep": (answering(SASL_COMPLETE, sized(message(2, b"OpenSession", 1, b"\x0c\0\0" * 9999))), "", "not Hive"),
        "empty": (answering(SASL_COMPLETE, sized(message(2, b"OpenSession", 1, b"\0"))), "", "no valid status"),
        "metastore": (
            answering(message(3, b"Probe", 1, no_method), message(3, b"OpenSession", 2, no_method)),
            ";auth=noSasl",
            "not the metastore",
        ),
    }
    with ExitStack() as stack:
        closed = stack.enter_context(socket.socket())
        closed.bind(("127.0.0.1", 0))
        cases = {name: (stack.enter_context(serving(mock)), *rest) for name, (mock, *rest) in mocks.items()} | {
            "closed": (closed.getsockname()[1], "", "connection refused"),
            "wants sasl": (10000, ";auth=noSasl", "take ;auth=noSasl out"),
            "wants no sasl": (10004, "", "add ;auth=noSasl"),
        }
        file = agent.write("job.yaml", job)
        started, runs = time.monotonic(), {}
        for name, (port, options, _) in cases.items():
            hive = {"url": f"hive2://127.0.0.1:{port}/{options}", "username": "ann", "password-env": "SECRET"}
            site = agent.write(f"{name}.yaml", {"filesystem": hdfs.settings, "hive": hive})
            runs[name] = agent.start("run", "--json", "--config", site, file, env={"SECRET": "hunter2-hunter2"})

        for name, (port, _, expected) in cases.items():
            result = agent.wait(runs[name], expect=1)
            assert f"cannot connect to Hive at 127.0.0.1:{port}: " in result.error, name
            assert expected in result.error, name
            assert "hunter2" not in result.stdout + result.stderr
        assert time.monotonic() - started < 20
    assert not hdfs.exists("t")


@contextmanager
def site_behind_relay(agent, hdfs, hive, on_request):
    with serving(relaying(hive.port, on_request)) as port:
        agent.site(filesystem=hdfs.settings, hive={"url": f"hive2://127.0.0.1:{port}"})
        yield


def test_the_next_run_declares_what_hive_failed_to(agent, postgres, hdfs, hive4, job):
    with site_behind_relay(agent, hdfs, hive4, lambda request: b"CREATE EXTERNAL" in request and "cut"):
        report = agent.run(job, expect=1).report
    assert report["published"]
    assert f"cannot create Hive table {job['hive-table']}" in report["error"]
    assert hive4.query(f"SHOW TABLES IN {hive4.database}") == []

    postgres.execute("DELETE FROM t")
    agent.site(filesystem=hdfs.settings, hive=hive4.settings)
    agent.run(job)
    assert hive4.query(f"SELECT * FROM {job['hive-table']}") == ROWS


def test_a_lost_connection_and_a_lost_reply_are_survived(agent, hdfs, hive4, job):
    faults = {b"CREATE DATABASE": "cut", b"CREATE EXTERNAL": "lose reply"}

    def fail_once(request):
        return next((faults.pop(words) for words in list(faults) if words in request), None)

    with site_behind_relay(agent, hdfs, hive4, fail_once):
        agent.run(job)
    assert not faults
    assert hive4.query(f"SELECT * FROM {job['hive-table']}") == ROWS


def test_a_table_made_meanwhile_is_not_taken_for_ours(agent, hdfs, hive4, job):
    hive4.execute(f"CREATE DATABASE {hive4.database}")
    statements = []

    def get_in_first(request):
        if b"ExecuteStatement" in request:
            statements.append(request)
        if b"CREATE EXTERNAL" in request:
            hive4.execute(f"CREATE EXTERNAL TABLE {job['hive-table']} (other string)")

    with site_behind_relay(agent, hdfs, hive4, get_in_first):
        report = agent.run(job, expect=1).report
    assert report["published"] and "its folder is" in report["error"]
    # A user may lack the right to create a database, even one that exists.
    assert not any(b"CREATE DATABASE" in statement for statement in statements)


def test_a_signal_ends_the_wait_for_hive(agent, hdfs, hive4, job):
    waiting, done = threading.Event(), threading.Event()

    def stall(request):
        if b"DESCRIBE" in request:
            waiting.set()
            done.wait(60)

    with site_behind_relay(agent, hdfs, hive4, stall):
        process = agent.start_run(job)
        assert waiting.wait(60)
        process.terminate()
        result = agent.wait(process, expect=1, timeout=10)
        done.set()
    assert not result.report["published"]
