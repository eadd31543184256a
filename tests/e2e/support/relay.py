"""Stands between the program and a real server, to cut connections."""

import socket
import threading
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer


def hang_up(*connections):
    for connection in connections:
        with suppress(OSError):
            connection.shutdown(socket.SHUT_RDWR)


class Link(BaseRequestHandler):
    def handle(self):
        with socket.create_connection(("127.0.0.1", self.server.upstream)) as upstream:
            self.server.connections += [self.request, upstream]
            replies = threading.Thread(target=self.copy, args=(upstream, self.request))
            replies.start()
            self.copy(self.request, upstream)
            replies.join()

    def copy(self, source, sink):
        with suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while (data := source.recv(1 << 16)) and not self.server.cuts(data):
                sink.sendall(data)
        hang_up(source, sink)


class Relay(ThreadingTCPServer):
    """Set `cuts` to a function that sees each piece of data, going either way, and says whether to hang up instead."""

    daemon_threads = True

    def __init__(self, upstream):
        super().__init__(("127.0.0.1", 0), Link)
        self.upstream, self.port = upstream, self.server_address[1]
        self.connections = []
        self.cuts = lambda _: False
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def source(self, database):
        return {**database.source, "url": database.source["url"].replace(str(self.upstream), str(self.port), 1)}

    def cut_all(self):
        hang_up(*self.connections)

    def __exit__(self, *_):
        self.shutdown()
        self.cut_all()
        self.server_close()
