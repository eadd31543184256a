"""What docs/architecture.md says of the folders, and the manual's links."""

import re

from support.program import ROOT

PEERS = {"agent/database/", "agent/storage/", "agent/hive/", "agent/connectors/"}


def test_a_folder_includes_only_those_below_it():
    folders = re.findall(r"^\| `([a-z/]+/)` \|", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)

    def folder_of(path):
        owners = [folder for folder in folders if path.startswith(folder)]
        assert owners, f"{path} is in no folder of docs/architecture.md"
        return owners[0]

    edges = [
        (str(path.relative_to(ROOT)), header)
        for top in ("agent", "formats")
        for path in (ROOT / top).rglob("*.[ch]")
        for header in re.findall(r'^#include "(.+)"', path.read_text(), re.MULTILINE)
    ]
    assert edges
    for path, header in edges:
        user, used = folder_of(path), folder_of(header)
        is_below = folders.index(used) > folders.index(user) and not {user, used} <= PEERS
        assert user == used or is_below, f"{path} includes {header}"


def test_only_the_command_line_prints():
    printing = re.compile(r"\b(f?printf|f?puts|perror|g_print(err)?|g_debug|g_info|g_message|g_warning)\(")
    sources = [path.relative_to(ROOT) for top in ("agent", "formats") for path in (ROOT / top).rglob("*.[ch]")]
    assert {path.parts[:2] for path in sources if printing.search((ROOT / path).read_text())} == {("agent", "cli")}


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in (ROOT / "docs").glob("*.md") if f"(docs/{page.name})" not in readme] == []
