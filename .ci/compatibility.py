"""Fails when anything that a release offered is gone: a public item, a feature, a flag, a default or a JSON key.

Usage: python .ci/compatibility.py [--record] core|engines|c|web|godot

Each file in .ci/released lists one kind of promise, a line for each. --record adds the tree's to them, for a new
release. Run it after the CI stage of the same name (`compatibility` for core), which installs and builds what it needs.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from other_languages import c_items, godot_items, web_items

ROOT = Path(__file__).resolve().parent.parent
RELEASED = ROOT / ".ci/released"
FIXTURES = ROOT / "tests/fixtures/v1"
ENGINES = ROOT / "integrations"
LIBRARY_FEATURES = ["slice", "atlas", "http", "compress"]
ENGINE_CRATES = ["bevy_vastmap", "vastmap-wgpu"]
# Examples give the dependencies the features that they have in tests, so cargo reuses what it built for those.
WITH_TEST_FEATURES = "--examples"
# No program depends on a trait that a type lacks, or on one that stable Rust cannot name.
NO_PROMISE = re.compile(r" !core::|\b(Freeze|UnsafeUnpin|StructuralPartialEq)\b")
# Another crate's signatures name vastmap's types by the private modules that define them, which may move.
PRIVATE_MODULES = re.compile(r"\bvastmap::([a-z_]+::)+")


def run(*command: str | Path, folder: Path = ROOT, env: dict[str, str] | None = None) -> str:
    """What a command prints."""
    return subprocess.check_output(command, cwd=folder, env={**os.environ, **(env or {})}, text=True)


def metadata(folder: Path) -> Any:
    """Cargo's description of a workspace."""
    return json.loads(run("cargo", "metadata", "--no-deps", "--format-version=1", folder=folder))


def public_items(folder: Path, package: str, *options: str) -> set[str]:
    """Every public item of a crate, with its signature."""
    env = {"RUSTDOC": str(ROOT / ".ci/unstable-rustdoc"), "RUSTDOCFLAGS": "-Z unstable-options --output-format json"}
    description = Path(metadata(folder)["target_directory"], "doc", f"{package.replace('-', '_')}.json")
    description.unlink(missing_ok=True)
    run("cargo", "doc", "--quiet", "--locked", "--no-deps", "--lib", *options, folder=folder, env=env)
    items = run("cargo", "public-api", "--simplified", "--rustdoc-json", description).splitlines()
    return {item for item in items if not NO_PROMISE.search(item)}


def library_items() -> Iterator[str]:
    """The items of a game's build, and those of each feature."""
    for feature in ["", *LIBRARY_FEATURES]:
        for item in public_items(ROOT, "vastmap", "--no-default-features", f"--features={feature}"):
            yield f"[{feature}] {item}" if feature else item


def engine_items() -> Iterator[str]:
    """The engine crates' items."""
    for package in ENGINE_CRATES:
        for item in public_items(ENGINES, package, "--workspace", WITH_TEST_FEATURES):
            yield PRIVATE_MODULES.sub("vastmap::", item)


def features(folder: Path) -> Iterator[str]:
    """Each feature, and each other one that it turns on."""
    for package in metadata(folder)["packages"]:
        known = package["features"]
        for feature in known:
            yield f"{package['name']} {feature}"
            reached = [feature]
            for name in reached:
                reached += [other for other in known[name] if other in known and other not in reached]
            yield from (f"{package['name']} {feature} turns on {other}" for other in reached[1:])


def built_command() -> Path:
    """Builds the command."""
    run("cargo", "build", "--quiet", "--locked", "--bins", WITH_TEST_FEATURES)
    return Path(metadata(ROOT)["target_directory"], "debug/vastmap")


def flags(program: Path, *words: str) -> Iterator[str]:
    """A command's arguments and flags, with their defaults and choices, and those of its subcommands."""
    name = " ".join(["vastmap", *words])
    text = run(program, *words, "-h")
    yield name
    usage = re.findall(r"^Usage: (.*)$", text, re.MULTILINE)[0]
    for line in section(text, "Commands"):
        if line.split()[0] != "help":
            yield from flags(program, *words, line.split()[0])
    for place, line in enumerate(section(text, "Arguments"), 1):
        if line.startswith("["):
            yield f"{name} argument {place} is optional"
        yield from describe(f"{name} argument {place}", line)
    for line in section(text, "Options"):
        spelling = line.split("  ")[0]
        for flag in re.findall(r"(?:^| )(--?[\w-]+)", spelling):
            if flag.startswith("--") and flag not in usage.split():
                yield f"{name} {flag} is optional"
            yield from describe(f"{name} {flag}{' VALUE' if '<' in spelling else ''}", line)


def section(text: str, title: str) -> list[str]:
    """The entries under one heading of a help text."""
    found = re.search(rf"^{title}:\n((?:  .*\n)+)", text, re.MULTILINE)
    return [line.strip() for line in found[1].splitlines()] if found else []


def describe(name: str, line: str) -> Iterator[str]:
    """One argument or flag, its default and its choices."""
    yield name
    # A default of several words is an explanation, which may be reworded.
    for default in re.findall(r"\[default: (\S+)\]", line):
        yield f"{name} defaults to {default}"
    for choices in re.findall(r"\[possible values: ([^\]]+)\]", line):
        yield from (f"{name} takes {choice}" for choice in choices.split(", "))


def json_keys() -> Iterator[str]:
    """The keys that each command prints with --json, and their types."""
    program = built_command()
    with tempfile.TemporaryDirectory() as scratch:
        tiles = FIXTURES / "grid-png/0"
        commands: list[tuple[str, list[str | Path]]] = [
            ("slice", [tiles / "0_0.png", "--tile-size=16", "-o", "map"]),
            ("info", [FIXTURES / "grid-png"]),
            ("bench", [FIXTURES / "grid-png", "--seconds=0.1", "--viewport=32x32"]),
            ("atlas pack", [tiles, "-o", "sprites.json"]),
            ("atlas info", [FIXTURES / "atlas/json-hash.json"]),
        ]
        for name, arguments in commands:
            yield from keys(
                f"{name} ", json.loads(run(program, *name.split(), *arguments, "--json", folder=Path(scratch)))
            )
        # Only a map with a fault shows all of verify's keys.
        Path(scratch, "map/0/0_0.png").unlink()
        verify = subprocess.run([program, "verify", "map", "--json"], cwd=scratch, capture_output=True, check=False)
        yield from keys("verify ", json.loads(verify.stdout))


def keys(path: str, value: Any) -> Iterator[str]:
    """The path and the type of everything in a JSON value."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from keys(f"{path}.{key}", inner)
    elif isinstance(value, list):
        for inner in value:
            yield from keys(f"{path}[]", inner)
    else:
        yield f"{path}: {type(value).__name__}"


PARTS: dict[str, dict[str, Callable[[], Iterator[str]]]] = {
    "core": {
        "items": library_items,
        "features": lambda: features(ROOT),
        "flags": lambda: flags(built_command()),
        "json-keys": json_keys,
    },
    "engines": {"engine-items": engine_items, "engine-features": lambda: features(ENGINES)},
    "c": {"c-items": c_items},
    "web": {"web-items": web_items},
    "godot": {"godot-items": lambda: godot_items(Path(metadata(ENGINES)["target_directory"], "debug"))},
}


def record(file: Path, promises: set[str]) -> None:
    """Writes a list. An item that needs no feature is not repeated under each."""
    repeated = {f"[{feature}] {promise}" for feature in LIBRARY_FEATURES for promise in promises}
    file.write_text("".join(f"{promise}\n" for promise in sorted(promises - repeated)))


def main() -> None:
    """Compares the tree with the lists."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=PARTS)
    parser.add_argument("--record", action="store_true")
    arguments = parser.parse_args()
    lost = 0
    for name, survey in PARTS[arguments.part].items():
        file = RELEASED / f"{name}.txt"
        released = set(file.read_text().splitlines())
        present = set(survey())
        for promise in sorted(released - present):
            print(f"lost: {promise}")
        lost += len(released - present)
        print(f"{name}: {len(released & present)} of {len(released)} kept")
        if arguments.record:
            record(file, released | present)
    sys.exit(1 if lost else 0)


if __name__ == "__main__":
    main()
