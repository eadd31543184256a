"""The examples in README.md and docs/."""

import re
from dataclasses import dataclass

import yaml

from support.program import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
COMMAND = re.compile(r"^(?:\$ )?(?:sudo )?((?:agent|sqoop) [^#\n]*)", re.MULTILINE)


@dataclass
class Example:
    name: str  # Its page and line.
    text: str

    @property
    def keys(self):
        return yaml.safe_load(self.text)


def blocks(*languages):
    for page in PAGES:
        text = page.read_text()
        for match in FENCE.finditer(text):
            if match[1] in languages:
                yield Example(f"{page.stem.replace('-', '_')}_{text.count(chr(10), 0, match.start()) + 1}", match[2])


def yaml_documents():
    """Those of install.md are for other programs, and packages.py runs them."""
    for block in blocks("yaml"):
        for number, text in enumerate(block.text.split("---\n")):
            if not block.name.startswith("install"):
                yield Example(f"{block.name}_{number}", text)


def prose(page):
    return FENCE.sub("", page.read_text())


def command_lines():
    """Each line of a fenced or indented block that calls the program."""
    indented = [Example(page.stem, "\n".join(re.findall(r"^    (.*)", prose(page), re.MULTILINE))) for page in PAGES]
    for block in [*indented, *blocks("sh", "console", "")]:
        for line in COMMAND.findall(block.text.replace("\\\n", "")):
            yield Example(block.name, line.strip())
