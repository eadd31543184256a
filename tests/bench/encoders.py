"""Times the writers alone, then counts what mappers could wait for in real imports, and prints Markdown tables."""

import json
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from cases import PROGRAMS, Cases, check_folder
from measure import measure
from servers import LINEITEM_ROWS, POSTGRES, load

# A lock that is held puts the next thread in futex. The others take the kernel's lock on the address space.
LOCK_CALLS = ["futex"]
MAPPING_CALLS = ["mmap", "munmap", "mremap", "mprotect", "madvise", "brk"]
HEADINGS = ["Format", "Mappers", "Rows", "CPU ns / row", "Futex calls", "Memory mapping calls"]


def count_calls(command: list[str]) -> Counter[str]:
    with tempfile.NamedTemporaryFile("r") as summary:
        calls = ",".join(LOCK_CALLS + MAPPING_CALLS)
        tracer = ["strace", "-f", "--seccomp-bpf", "-c", "-U", "name,calls", "-e", f"trace={calls}", "-o", summary.name]
        subprocess.run([*tracer, *command], check=True, stdout=subprocess.DEVNULL)
        return Counter({name: int(count) for name, count in map(str.split, summary) if count.isdigit()})


def import_row(cases: Cases, file_format: str, mappers: int, where: str | None) -> list[object]:
    job = {"source": POSTGRES.url, "table": "lineitem", "format": file_format, "target-dir": cases.out.as_uri()}
    command = cases.agent_command({**job, "mappers": mappers, **({"where": where} if where else {})})
    calls = count_calls(command)
    cost, output = measure(command)
    rows = json.loads(output)["rows"]
    if not where:
        check_folder(cases.out, file_format)
    cpu = "" if where else f"{cost.cpu_seconds / LINEITEM_ROWS * 1e9:.0f}"
    counts = [sum(calls[name] for name in names) for names in (LOCK_CALLS, MAPPING_CALLS)]
    return [file_format, mappers, f"{rows:,}", cpu, *counts]


def main() -> None:
    """Calls that do not grow with the rows belong to starting and ending a mapper."""
    subprocess.run([PROGRAMS / "encoders"], check=True)
    load(POSTGRES)
    print(f"\n| {' | '.join(HEADINGS)} |\n| --- |{' --: |' * (len(HEADINGS) - 1)}")
    with tempfile.TemporaryDirectory() as scratch:
        cases = Cases(Path(scratch))
        for file_format in ("parquet", "avro", "text"):
            for mappers, where in ((4, None), (32, None), (32, "l_linenumber = 6")):
                print(f"| {' | '.join(map(str, import_row(cases, file_format, mappers, where)))} |", flush=True)


if __name__ == "__main__":
    main()
