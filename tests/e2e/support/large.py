"""Large values and wide tables, loaded into any of the databases and recognised again in any format."""

import hashlib
import random

from support.readers import avro_rows, data_files, parquet_rows

MB = 1_000_000
TYPES = {
    "postgres": {"text": "text", "binary": "bytea"},
    "mariadb": {"text": "longtext", "binary": "longblob"},
    "sqlite": {"text": "text", "binary": "blob"},
}
LETTERS = bytes(b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ+/"[i % 64] for i in range(256))


def make_value(kind, size, seed, compressible=False):
    """Bytes, which for text are UTF-8 with no character that a text file would quote."""
    noise = random.Random(seed).randbytes(997 if compressible else size)
    value = noise if kind == "binary" else "€".encode() + noise.translate(LETTERS)
    return value * (size // len(value)) if compressible else value


def digest(value):
    return None if value is None else hashlib.sha1(value.encode() if isinstance(value, str) else value).hexdigest()


def load_through_file(mariadb, table, key, value, folder):
    """A statement cannot pass the server's max_allowed_packet, but a file can."""
    path = folder / "value"
    path.write_bytes(value.replace(b"\\", b"\\\\").replace(b"\t", b"\\t").replace(b"\n", b"\\n"))
    with mariadb.connect(local_infile=True) as connection:
        load = f"LOAD DATA LOCAL INFILE %s INTO TABLE {table} CHARACTER SET binary (v) SET id = {key}"
        connection.cursor().execute(load, [str(path)])
    path.unlink()


def create_values(database, table, kind, values, folder):
    """A table (id, v) of the values, numbered from 0. Returns what `value_digests` should find."""
    database.execute(f"CREATE TABLE {table} (id int PRIMARY KEY, v {TYPES[database.kind][kind]})")
    if database.kind != "sqlite":
        postgres = database.kind == "postgres"
        database.execute(f"ALTER TABLE {table} ALTER v SET STORAGE EXTERNAL" if postgres else "SET sql_log_bin = 0")
    digests = []
    for key, value in enumerate(values):
        digests.append((key, digest(value)))
        if database.kind == "mariadb" and value and len(value) > MB:
            load_through_file(database, table, key, value, folder)
        else:
            database.insert(table, [(key, value.decode() if value is not None and kind == "text" else value)])
    database.query(f"ANALYZE TABLE {table}") if database.kind == "mariadb" else database.execute(f"ANALYZE {table}")
    return digests


def text_rows(folder):
    """Of files that have no quotes. Python's csv would take 4 bytes for each of a large value's."""
    for path in data_files(folder):
        with path.open("rb") as file:
            yield from (line[:-1].decode().split(",") for line in file)


def rows_of(folder, file_format):
    return {"parquet": parquet_rows, "avro": avro_rows, "text": text_rows}[file_format](folder)


def value_digests(folder, file_format, kind):
    def parse(value):
        if file_format != "text":
            return value
        return None if value == "null" else bytes.fromhex(value) if kind == "binary" else value

    return sorted((int(key), digest(parse(value))) for key, value in rows_of(folder, file_format))
