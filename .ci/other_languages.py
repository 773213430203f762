"""What the C header, the npm package and the Godot extension offer, as lines for compatibility.py."""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

HERE = Path(__file__).resolve().parent
ENGINES = HERE.parent / "integrations"
COMPOUND = re.compile(r"typedef (struct|enum) \{(.*?)\} (\w+);")


def c_items() -> Iterator[str]:
    """The header's constants, functions and callbacks, and each struct's fields in their order."""
    header = ENGINES / "c/include/vastmap.h"
    expanded = subprocess.check_output(["cpp", "-P", header], text=True)
    declarations = " ".join(expanded.split())
    for kind, body, name in COMPOUND.findall(declarations):
        if not name.startswith("Vastmap"):
            continue
        if kind == "enum":
            yield from (f"{name} {constant}" for constant in re.findall(r"\w+ = \d+", body))
        else:
            fields = body.split(";")[:-1]
            yield from (f"{name} field {place}:{field}" for place, field in enumerate(fields, 1))
    for statement in COMPOUND.sub("", declarations).split(";"):
        if "vastmap" in statement.lower():
            yield statement.strip()


def web_items() -> Iterator[str]:
    """The exports of the npm package, which must have been built."""
    yield from subprocess.check_output(["node", "scripts/items.js"], cwd=ENGINES / "web", text=True).splitlines()


def godot_items(built: Path) -> Iterator[str]:
    """The node's methods, properties, signals and constants, as Godot itself sees the extension in `built`."""
    with tempfile.TemporaryDirectory() as project:
        Path(project, "project.godot").write_text("config_version=5\n")
        subprocess.run([built / "addon", project], check=True, stdout=subprocess.DEVNULL)
        godot: list[str | Path] = [os.environ.get("GODOT", "godot"), "--headless", "--path", project]
        printed = subprocess.check_output([*godot, "--script", HERE / "godot_items.gd"], text=True)
    items = (line for line in printed.splitlines() if line.startswith("VastMap2D "))
    # In Godot, a name that starts with an underscore is private.
    yield from (item for item in items if not item.startswith("VastMap2D _"))
