"""Paths, clusters and faults on the way to HDFS."""

import time

import pytest

from support.proxy import DATANODE, Reply, remote_exception


def test_any_legal_character_stays_text(agent, hdfs, letters):
    names = ["a b+c", "t=1%3A2", "q?op=DELETE&x#y;z", "größe 你好", "'\"\\*[{,"]
    agent.run(*(letters.job("a", name, mappers=1) for name in names))
    agent.run(*(letters.job("b", mode="delete-target", **{"target-dir": hdfs.url(name)}) for name in names))
    assert hdfs.names("") == sorted(names)
    assert [letters.found(name) for name in names] == ["b"] * len(names)


def test_relative_paths_and_hdfs_urls(agent, hdfs, letters, unique_name):
    authorities = ["", "localhost:8020", "LOCALHOST", "127.0.0.1:8020", "localhost:8021"]
    targets = [f"hdfs://{authority}{hdfs.root}/{i}" for i, authority in enumerate(authorities)] + [unique_name]
    reports = agent.run(*(letters.job("a", **{"target-dir": target}) for target in targets), expect=1).reports
    assert hdfs.names("") == ["0", "1", "2", "3"]
    assert "hdfs://localhost:8021 is not the site's cluster" in reports[4]["error"]
    assert "serves hdfs://localhost:8020" in reports[4]["error"]
    home = f"/user/{hdfs.user}/{unique_name}"
    assert letters.found(home) == "a"
    hdfs.call("DELETE", home, "DELETE", recursive="true")


def test_finds_the_active_namenode_and_ignores_proxy_variables(agent, hdfs, letters, proxy):
    proxy.handle = lambda _: remote_exception("StandbyException", "not supported in state standby")
    dead = f"127.0.0.1:{proxy.dead_port}"
    agent.site(filesystem={**hdfs.settings, "url": [f"webhdfs://{dead}", proxy.url, hdfs.settings["url"]]})
    agent.run(letters.job("ab"), env={"http_proxy": dead, "ALL_PROXY": dead, "no_proxy": "", "NO_PROXY": ""})
    assert letters.found() == "ab"
    assert len(proxy.requests) == 1


@pytest.mark.parametrize("server", ["NameNode", "DataNode"])
def test_an_unreachable_server_is_named_within_seconds(agent, hdfs, letters, proxy, server):
    if server == "NameNode":
        agent.site(filesystem={"url": f"webhdfs://localhost:{proxy.dead_port}"})
    proxy.datanode_port = proxy.dead_port
    started = time.monotonic()
    result = agent.run(letters.job("ab"), expect=1)
    assert time.monotonic() - started < 10
    assert f"cannot reach the {server} at localhost:{proxy.dead_port}: Connection refused" in result.error
    assert "hint: " in result.error
    assert "op=" not in result.stdout + result.stderr
    assert hdfs.names("") == []


def test_the_rpc_port_gets_a_hint(agent, letters):
    agent.site(filesystem={"url": "webhdfs://localhost:8020"})
    assert "not its RPC port" in agent.run(letters.job("a"), expect=1).error


def test_a_dead_datanode_is_left_out(agent, letters, proxy):
    def name_dead_node_first(request):
        excluded = request.query.get("excludedatanodes", "").split(",")
        request.target = request.target.replace("excludedatanodes", "ignored")
        reply = request.forward()
        if reply.status == 307 and "127.0.0.1" not in excluded:
            reply.location = f"http://127.0.0.1:{proxy.dead_port}/"
        return reply

    proxy.handle = name_dead_node_first
    agent.run(letters.job("ab"))
    assert letters.found() == "ab"


def change_a_byte(request):
    request.body = b"X" + request.body[1:]
    return request.forward()


def cut_short(request):
    request.body = request.body[:-1]
    return request.forward()


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (change_a_byte, "checksum differs"),
        (cut_short, "HDFS holds 3 of the 4 bytes"),
        (lambda _: Reply(200), "HTTP 200"),
        (lambda _: None, "no reply from the DataNode"),
    ],
)
def test_a_damaged_upload_is_never_published(agent, hdfs, letters, proxy, fault, message):
    proxy.handle = lambda request: fault(request) if request.body == b"a\nb\n" else request.forward()
    assert message in agent.run(letters.job("ab", mappers=1), expect=1).error
    assert hdfs.names("") == []


def test_passing_faults_are_outlived(agent, hdfs, letters, proxy):
    faults = {
        "data": change_a_byte,
        "record": cut_short,
        "MKDIRS": lambda _: remote_exception("SafeModeException", "Name node is in safe mode"),
        "LISTSTATUS": lambda _: Reply(502, b"<html>"),
        "RENAME": lambda _: remote_exception("RetriableException", "NameNode still not started"),
    }

    def fail_once(request):
        kind = request.operation if not request.body else "record" if request.path.endswith(".json") else "data"
        return faults.pop(kind, lambda request: request.forward())(request)

    proxy.handle = fail_once
    agent.run(letters.job("ab"))
    assert (faults, letters.found(), hdfs.names("t/.agent/1")) == ({}, "ab", ["record.json"])


def test_renames_by_the_rules_of_httpfs(agent, letters, proxy):
    def ignore_options(request):
        request.target = request.target.replace("renameoptions", "ignored")
        return request.forward()

    proxy.handle = ignore_options
    agent.run(letters.job("ab"))
    agent.run(letters.job("cd", mode="delete-target"))
    assert letters.found() == "cd"


def test_a_full_quota_keeps_the_old_data(agent, hdfs, letters):
    agent.run(letters.job("ab"))
    hdfs.call("PUT", "t", "SETQUOTA", user="root", storagespacequota=1 << 20).raise_for_status()
    assert "quota" in agent.run(letters.job("cd", mode="delete-target"), expect=1).error
    assert (letters.found(), hdfs.names("t/.agent")) == ("ab", ["1"])


def test_a_small_import_makes_few_requests(agent, letters, proxy):
    agent.run(letters.job("abcde", mappers=4))
    assert sum(request.port == DATANODE and request.method == "PUT" for request in proxy.requests) == 6
    assert len(proxy.requests) <= 43


def test_an_order_that_is_redirected_does_not_count_as_done(agent, letters, proxy):
    elsewhere = Reply(307, location=f"http://127.0.0.1:{proxy.dead_port}/")
    proxy.handle = lambda request: elsewhere if request.operation == "MKDIRS" else request.forward()
    assert "answered HTTP 307" in agent.run(letters.job("ab"), expect=1).error
