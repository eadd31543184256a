"""A target on HDFS changes all at once or not at all."""

import json
import signal
import threading
import time

import jsonschema
import pytest

from support.program import ROOT
from support.proxy import Request

REPLACE, APPEND = "delete-target", "append"


def is_commit(request):
    return request.operation == "RENAME" and request.path.rpartition("/")[2].startswith("ready-")


def test_create_append_and_replace(agent, hdfs, letters):
    agent.run(letters.job("abcd"))
    assert "already exists" in agent.run(letters.job("ef"), expect=1).error
    agent.run(letters.job("efgh", mode=APPEND))
    agent.run(letters.job("z", mode=APPEND))
    assert hdfs.names("t") == [".agent", "_SUCCESS", *(f"part-m-0000{n}" for n in range(4))]
    assert letters.found() == "abcdefgh"
    agent.run(letters.job("gh", mode=REPLACE, mappers=1))
    assert hdfs.names("t") == [".agent", "_SUCCESS", "part-m-00000"]
    assert letters.found() == "gh"

    assert hdfs.names("t/.agent") == ["1", "2", "3", "4"]
    schema = json.loads((ROOT / "schemas/record.schema.json").read_text())
    for number, rows in enumerate([4, 8, 8, 2], start=1):
        assert hdfs.names(f"t/.agent/{number}") == ["record.json"]
        record = json.loads(hdfs.read(f"t/.agent/{number}/record.json"))
        jsonschema.validate(record, schema)
        assert (record["totals"]["rows"], record["totals"]["bytes"]) == (rows, 2 * rows)


def test_takes_over_sqoops_folder_but_no_other(agent, hdfs, letters):
    for folder in ("appended", "replaced", "home"):
        hdfs.write(f"{folder}/part-m-00003", b"z\n")
    hdfs.write("home/notes.txt", b"mine")
    jobs = [letters.job("a", "appended", APPEND), *(letters.job("a", t, REPLACE) for t in ("replaced", "home", ""))]
    reports = agent.run(*jobs, expect=1).reports
    assert [report["published"] for report in reports] == [True, True, False, False]
    assert hdfs.read("appended/part-m-00004") == b"a\n"
    assert (letters.found("appended"), letters.found("replaced")) == ("az", "a")
    assert "'notes.txt'" in reports[2]["error"]
    assert hdfs.names("home") == ["notes.txt", "part-m-00003"]
    assert hdfs.names("") == ["appended", "home", "replaced"]


def test_a_failed_run_changes_nothing(agent, hdfs, letters):
    agent.run(letters.job("ab"))
    overflows = {"where": "abs(-9223372036854775801 - id) > 0", "mappers": 1}
    result = agent.run(letters.job("", mode=REPLACE, **overflows), letters.job("", "new/t", **overflows), expect=1)
    assert all("overflow" in report["error"] for report in result.reports)
    assert (letters.found(), hdfs.names("t/.agent"), hdfs.names("")) == ("ab", ["1"], ["t"])
    assert hdfs.exists("t/_SUCCESS")


def test_permissions(agent, hdfs, letters):
    for folder, mode in {"closed": "755", "closed/shared": "777", "sticky": "1777"}.items():
        hdfs.call("PUT", folder, "MKDIRS", user="root").raise_for_status()
        hdfs.call("PUT", folder, "SETOWNER", user="root", owner="other").raise_for_status()
        hdfs.call("PUT", folder, "SETPERMISSION", user="root", permission=mode).raise_for_status()
    hdfs.call("PUT", "sticky/part-m-00000", "CREATE", user="other", data=b"z\n").raise_for_status()

    jobs = [letters.job("ab", target, REPLACE) for target in ("closed/t", "sticky", "closed/shared")]
    denied, sticky, shared = agent.run(*jobs, expect=1).reports
    assert "Permission denied" in denied["error"]
    assert "sticky" in sticky["error"]
    assert hdfs.names("sticky") == ["part-m-00000"]
    assert shared["published"]

    agent.site(filesystem={"url": hdfs.settings["url"]})
    agent.run(letters.job("c", "closed/shared", APPEND), env={"HADOOP_USER_NAME": "second"})
    assert letters.found("closed/shared") == "abc"
    status = hdfs.call("GET", "closed/shared/part-m-00002", "GETFILESTATUS").json()["FileStatus"]
    assert (status["owner"], status["permission"]) == ("second", "644")
    hdfs.call("DELETE", "", "DELETE", user="root", recursive="true")


def test_another_hosts_lock_holds_until_it_falls_silent(agent, hdfs, letters):
    lock = "t/.agent/lock-0123456789abcdef-edge-2.example.com-4242"
    hdfs.call("PUT", lock, "MKDIRS").raise_for_status()
    assert "process 4242 on edge-2.example.com" in agent.run(letters.job("ab"), expect=75).error
    assert len(hdfs.names("t/.agent")) == 1
    hdfs.call("PUT", lock, "SETTIMES", modificationtime=int(time.time() - 125) * 1000).raise_for_status()
    agent.run(letters.job("ab"))
    assert hdfs.names("t/.agent") == ["1"]


def test_a_paused_run_locks_others_out_and_cannot_commit_once_displaced(agent, hdfs, letters, proxy):
    paused, resume = threading.Event(), threading.Event()

    def hold_first_commit(request):
        if is_commit(request) and not paused.is_set():
            paused.set()
            resume.wait(60)
        return request.forward()

    proxy.handle = hold_first_commit
    first = agent.start_run(letters.job("ab", mode=APPEND))
    assert paused.wait(60)
    agent.run(letters.job("cd", mode=APPEND), expect=75)
    (lock,) = (name for name in hdfs.names("t/.agent") if name.startswith("lock-"))
    hdfs.call("DELETE", f"t/.agent/{lock}", "DELETE").raise_for_status()
    agent.run(letters.job("cd", mode=APPEND))
    resume.set()
    assert "another run took over" in agent.wait(first, expect=1).error
    assert (letters.found(), hdfs.names("t/.agent")) == ("cd", ["1"])


# A replace of two files by two renames: tmp, ready, three retired entries, old, and three new entries.
@pytest.mark.parametrize(("renames", "expected"), [(0, "ab"), (1, "ab"), (2, "cd"), (4, "cd"), (7, "cd")])
def test_kill_9_leaves_the_old_data_or_the_new(agent, hdfs, letters, proxy, renames, expected):
    agent.run(letters.job("ab"))
    reached, allowed = threading.Event(), threading.Semaphore(renames)

    def stop_renaming(request):
        if request.operation == "RENAME" and not allowed.acquire(blocking=False):
            process.kill()
            reached.set()
            return None
        return request.forward()

    proxy.handle = stop_renaming
    process = agent.start_run(letters.job("cd", mode=REPLACE))
    assert reached.wait(60)
    agent.wait(process, expect=-signal.SIGKILL)
    assert not hdfs.exists("t/_SUCCESS") or letters.found() == "ab"

    proxy.handle = Request.forward
    agent.run(letters.job("h", mode=APPEND))
    assert letters.found() == expected + "h"
    assert all(name.isdigit() for name in hdfs.names("t/.agent"))


def test_every_change_may_lose_its_first_reply(agent, hdfs, letters, proxy):
    agent.run(letters.job("ab"))
    seen = set()

    def lose_first_reply(request):
        reply = request.forward()
        change = (request.operation, request.path)
        if request.operation in ("RENAME", "MKDIRS", "DELETE") and change not in seen:
            seen.add(change)
            return None
        return reply

    proxy.handle = lose_first_reply
    agent.run(letters.job("cd", mode=REPLACE))
    assert (letters.found(), hdfs.names("t/.agent")) == ("cd", ["1", "2"])


def test_a_name_taken_after_the_commit_loses_nothing(agent, hdfs, letters, proxy):
    def intrude(request):
        if is_commit(request):
            hdfs.write("t/part-m-00000", b"z\n")
        return request.forward()

    proxy.handle = intrude
    report = agent.run(letters.job("ab", mode=APPEND), expect=1).report
    assert report["published"]
    assert "part-m-00000': something else has taken that name" in report["error"]
    assert not hdfs.exists("t/_SUCCESS")
    proxy.handle = Request.forward
    hdfs.call("PUT", "t/part-m-00000", "RENAME", destination=hdfs.path("t/part-m-00007")).raise_for_status()
    agent.run(letters.job("c", mode=APPEND))
    assert letters.found() == "abcz"
