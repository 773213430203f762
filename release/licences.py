"""Gathers the licences of the crates that a shipped file is built from."""

import functools
import json
import re
import subprocess
from pathlib import Path
from typing import Any

from platforms import PLATFORMS, ROOT

NOTICE = re.compile(r"(licen[cs]e|copying|notice|patents)", re.IGNORECASE)
TARGETS = [target for platform in PLATFORMS.values() for target in platform.targets]


def cargo(workspace: Path, *words: str) -> str:
    """What it prints."""
    return subprocess.check_output(["cargo", *words, "--locked"], cwd=workspace, encoding="utf-8")


@functools.cache
def crates_of(workspace: Path) -> dict[str, Any]:
    """Other people's crates, by their name and version."""
    packages = json.loads(cargo(workspace, "metadata", "--format-version", "1", "--all-features"))["packages"]
    return {f"{package['name']} v{package['version']}": package for package in packages if package["source"]}


@functools.cache
def third_party(workspace: Path, package: str) -> str:
    """Each text stands once, under the crates that carry it. C code that a crate bundles has texts of its own."""
    targets = ["wasm32-unknown-unknown"] if package == "vastmap-web" else TARGETS
    options = ["--edges", "normal,no-proc-macro", "--prefix", "none", *(f"--target={target}" for target in targets)]
    features = ["--features", "http"] * (package in ("vastmap-c", "godot_vastmap"))
    lines = cargo(workspace, "tree", "-p", package, *options, *features).splitlines()
    names = sorted({" ".join(line.split()[:2]) for line in lines} & set(crates_of(workspace)))
    index, texts = [], dict[str, list[str]]()
    for name in names:
        crate = crates_of(workspace)[name]
        index.append(f"{name}: {crate['license']}; its source is at {crate['repository'] or 'crates.io'}")
        for file in sorted(Path(crate["manifest_path"]).parent.rglob("*")):
            if NOTICE.match(file.name) and file.is_file() and file.suffix != ".rs":
                texts.setdefault(file.read_text(encoding="utf-8", errors="replace").strip(), []).append(name)
    sections = [f"{'=' * 80}\n{', '.join(dict.fromkeys(users))}\n\n{text}" for text, users in texts.items()]
    heading = "This is built with Rust's standard library (MIT OR Apache-2.0), and with these crates."
    return "\n\n".join([heading, "\n".join(index), *sections]) + "\n"


def licence_files(*packages: str) -> dict[str, bytes]:
    """Ours, and one of other people's for each package. `vastmap` is the command."""
    files = {name: (ROOT / name).read_bytes() for name in ("LICENSE-MIT", "LICENSE-APACHE")}
    for package in packages:
        workspace = ROOT if package == "vastmap" else ROOT / "integrations"
        files[f"THIRD-PARTY-{package}.txt"] = third_party(workspace, package).encode()
    return files
