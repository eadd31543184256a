"""Stands between the program and the real HDFS, to count requests and to cause faults."""

import http.client
import json
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

NAMENODE, DATANODE = 9870, 9864


@dataclass
class Reply:
    status: int
    body: bytes = b""
    location: str | None = None


def remote_exception(name, message, status=403):
    return Reply(status, json.dumps({"RemoteException": {"exception": name, "message": message}}).encode())


@dataclass
class Request:
    port: int
    method: str
    target: str
    body: bytes

    @property
    def path(self):
        return unquote(urlsplit(self.target).path)

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query))

    @property
    def operation(self):
        return self.query["op"]

    def forward(self):
        connection = http.client.HTTPConnection("localhost", self.port, timeout=60)
        connection.request(self.method, self.target, self.body or None)
        response = connection.getresponse()
        reply = Reply(response.status, response.read(), response.getheader("Location"))
        connection.close()
        return reply


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def read_body(self):
        body = bytearray()
        while self.headers["Transfer-Encoding"] and (size := int(self.rfile.readline(), 16)):
            body += self.rfile.read(size + 2)[:-2]
        if self.headers["Transfer-Encoding"]:
            self.rfile.readline()
        return bytes(body)

    def relay(self):
        proxy = self.server.proxy
        request = Request(self.server.upstream, self.command, self.path, self.read_body())
        proxy.requests.append(request)
        reply = proxy.handle(request)
        # A new connection each time, or libcurl would quietly repeat a request whose reply we drop.
        self.close_connection = True
        if reply:
            self.send_response(reply.status)
            if reply.location:
                self.send_header("Location", reply.location.replace(f":{DATANODE}/", f":{proxy.datanode_port}/"))
            self.send_header("Content-Length", str(len(reply.body)))
            self.send_header("Connection", "close")
            self.end_headers()
            self.wfile.write(reply.body)

    def handle(self):
        # The program may be killed, or abort an upload, at any point.
        with suppress(ConnectionError, ValueError):
            super().handle()

    def log_message(self, *_):
        pass

    do_GET = do_PUT = do_DELETE = relay


class Server(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, proxy, upstream):
        super().__init__(("127.0.0.1", 0), Handler)
        self.proxy, self.upstream = proxy, upstream
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()


class Proxy:
    """Set `handle` to a function from a Request to a Reply, or to None to hang up. `dead_port` refuses everyone."""

    def __init__(self):
        self.requests = []
        self.handle = Request.forward
        self.servers = [Server(self, NAMENODE), Server(self, DATANODE)]
        self.url = f"webhdfs://127.0.0.1:{self.servers[0].server_port}"
        self.datanode_port = self.servers[1].server_port
        self.reserved = socket.socket()
        self.reserved.bind(("127.0.0.1", 0))
        self.dead_port = self.reserved.getsockname()[1]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.reserved.close()
        for server in self.servers:
            server.shutdown()
            server.server_close()
