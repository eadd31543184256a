"""Runs the built program as a user would."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parents[3]
PROGRAM = Path(os.environ.get("AGENT", ROOT / "build/sanitized/bin/agent"))
OPTIMISED_PROGRAM = Path(os.environ.get("AGENT_OPTIMISED", ROOT / "build/bin/agent"))
SANITIZER_EXIT = 99
NOT_INHERITED = (
    "AGENT_",
    "AWS_",
    "HADOOP_",
    "HIVE_",
    "KRB5",
    "SSL_CERT_",
    "STATE_DIRECTORY",
    "CREDENTIALS_DIRECTORY",
    "SUDO_USER",
)


@dataclass
class Result:
    code: int
    stdout: str
    stderr: str

    @property
    def reports(self):
        return [json.loads(line) for line in self.stdout.splitlines()]

    @property
    def report(self):
        (report,) = self.reports
        return report

    @property
    def error(self):
        return self.report["error"]


class Agent:
    """The program, in a folder of its own. `env` is added to the environment of every call."""

    def __init__(self, folder):
        self.folder = folder
        self.env = {}

    def write(self, name, *documents):
        """Writes mappings as YAML, or strings as they are, and returns the path."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        texts = [d if isinstance(d, str) else yaml.safe_dump(d, sort_keys=False, allow_unicode=True) for d in documents]
        path.write_text("---\n".join(texts), encoding="utf-8")
        return path

    def site(self, **settings):
        return self.write("agent.yaml", settings)

    def start(self, *args, env=None, program=(PROGRAM,)):
        environment = {
            **{name: value for name, value in os.environ.items() if not name.startswith(NOT_INHERITED)},
            "XDG_STATE_HOME": str(self.folder / ".state"),
            "ASAN_OPTIONS": f"exitcode={SANITIZER_EXIT}",
            "UBSAN_OPTIONS": f"exitcode={SANITIZER_EXIT}:print_stacktrace=1",
            "LSAN_OPTIONS": f"exitcode={SANITIZER_EXIT}:suppressions={ROOT}/tests/lsan.supp:print_suppressions=0",
            "TSAN_OPTIONS": f"exitcode={SANITIZER_EXIT}:halt_on_error=1:second_deadlock_stack=1",
            "G_SLICE": "always-malloc",
            "G_DEBUG": "fatal-criticals",
            **self.env,
            **(env or {}),
        }
        pipe = subprocess.PIPE
        command = [*program, *map(str, args)]
        return subprocess.Popen(
            command, cwd=self.folder, env=environment, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe, text=True
        )

    @staticmethod
    def wait(process, expect=0, timeout=180):
        """`expect` is the exit status, or None for any that the program gives on purpose."""
        try:
            stdout, stderr = process.communicate(timeout=timeout)
        finally:
            process.kill()
        wanted = (0, 1, 2, 75) if expect is None else (expect,)
        assert process.returncode in wanted, f"exit {process.returncode}\n{stdout}\n{stderr}"
        return Result(process.returncode, stdout, stderr)

    def __call__(self, *args, expect=0, env=None):
        return self.wait(self.start(*args, env=env), expect)

    def start_run(self, *jobs, env=None):
        """Starts `agent run --json` on jobs given as mappings. One job is called "job"; several, "job0" and so on."""
        names = ["job"] if len(jobs) == 1 else [f"job{i}" for i in range(len(jobs))]
        files = [self.write(f"{name}.yaml", job).name for name, job in zip(names, jobs, strict=True)]
        return self.start("run", "--json", *files, env=env)

    def run(self, *jobs, expect=0, env=None):
        return self.wait(self.start_run(*jobs, env=env), expect)

    def run_measured(self, job, expect=0):
        """Runs a job without sanitizers. Returns the result and the peak resident memory in MB."""
        peak = self.folder / "peak-memory"
        timed = ("/usr/bin/time", "--quiet", "--format=%M", f"--output={peak}", OPTIMISED_PROGRAM)
        result = self.wait(self.start("run", "--json", self.write("job.yaml", job), program=timed), expect)
        return result, int(peak.read_text()) * 1024 / 1e6
