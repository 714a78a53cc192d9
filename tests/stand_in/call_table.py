"""Reads stand_in/calls.def. As a program, it brings the list in docs/stand-in.md up to date."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGE = ROOT / "docs/stand-in.md"


def read_groups():
    """Each group's description, with the names of its calls."""
    groups = []
    for line in (ROOT / "stand_in/calls.def").read_text().splitlines():
        if group := re.fullmatch(r'GROUP\("(.+)"\)', line):
            groups.append((group[1], []))
        elif line and not line.startswith("//"):
            groups[-1][1].append(re.fullmatch(r'[A-Z_]+\((\w+)(, "\w+")?\)', line)[1])
    return groups


def read_names():
    return [name for _, names in read_groups() for name in names]


def updated_page():
    header = "| Calls | What they do |\n|---|---|\n"
    before, rest = PAGE.read_text().split(header)
    rows = [
        f"| {', '.join(f'`{name}`' for name in names)} | {description} |\n"
        for description, names in read_groups()
    ]
    return before + header + "".join(rows) + rest[rest.index("\n\n") + 1 :]


if __name__ == "__main__":
    PAGE.write_text(updated_page())
