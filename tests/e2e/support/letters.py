"""A tiny table and its jobs, for tests of where files go rather than of what is in them."""


class Letters:
    def __init__(self, sqlite, hdfs):
        self.sqlite, self.hdfs = sqlite, hdfs
        sqlite.execute("CREATE TABLE letters (id INTEGER PRIMARY KEY, letter TEXT)")
        sqlite.insert("letters", list(enumerate("abcdefgh")))

    def job(self, letters, target="t", mode=None, **keys):
        """Imports just these letters into `target`, under the test's folder. `mode` is a key to turn on."""
        return {
            "source": self.sqlite.source,
            "table": "letters",
            "columns": ["letter"],
            "where": f"instr('{letters}', letter) > 0",
            "mappers": 2,
            "target-dir": self.hdfs.path(target),
            **({mode: True} if mode else {}),
            **keys,
        }

    def found(self, target="t"):
        names = [name for name in self.hdfs.names(target) if name.startswith("part-")]
        return "".join(sorted(b"".join(self.hdfs.read(f"{target}/{name}") for name in names).decode().split()))
