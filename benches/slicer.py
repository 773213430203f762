"""Runs the slicer beside libvips and prints time, bytes and peak memory as ratios.

Usage: python benches/slicer.py [--huge]     (--huge adds the gigapixel rows, which take some minutes and 4 GB of disk)
Needs `pip install pyvips pyvips-binary` and GNU time.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import maps
import pyvips

# libvips is timed inside its process, so that starting Python is not held against it.
PEER = """
import sys, time, pyvips
start = time.perf_counter()
picture = pyvips.Image.new_from_file(sys.argv[1], access="sequential")
picture.dzsave(sys.argv[2], tile_size=256, overlap=0, depth="onetile", suffix=sys.argv[3])
print(time.perf_counter() - start)
"""


@dataclass
class Run:
    """One run's cost."""

    seconds: float
    peak: int
    size: int


def measure(command: list[str], output: Path) -> Run:
    """Runs a command that writes under `output`. If it prints a bare number, that is its time."""
    # Set aside, not deleted: ext4 is slow to make files just after many were removed.
    if output.exists():
        output.rename(tempfile.mkdtemp(dir=output.parent))
    output.mkdir(parents=True)
    os.sync()
    start = time.perf_counter()
    done = subprocess.run(["/usr/bin/time", "-f", "%M", *command], check=True, capture_output=True, text=True)
    seconds = time.perf_counter() - start
    if done.stdout.strip().replace(".", "", 1).isdigit():
        seconds = float(done.stdout)
    size = sum(tile.stat().st_size for tile in output.rglob("*") if tile.suffix in (".png", ".jpg"))
    return Run(seconds, int(done.stderr.split()[-1]) * 1024, size)


def median(runs: list[Run]) -> Run:
    """The median time and peak of several runs."""
    return Run(statistics.median(r.seconds for r in runs), int(statistics.median(r.peak for r in runs)), runs[0].size)


def main() -> None:
    """Prints the table."""
    vastmap, decode = maps.build("--bin", "vastmap"), maps.build("--bench", "decode")
    pixel_art = maps.corpus("maps/browserquest-world.png")
    cases: list[tuple[str, Path, list[str], int]] = [
        ("4096² relief PNG → PNG", maps.relief(), [], 7),
        ("pixel-art world PNG → PNG", pixel_art, [], 7),
        ("10800×5400 relief JPEG → JPEG 85", maps.corpus("maps/shadedrelief.jpg"), ["--format", "jpeg"], 7),
        ("4096² relief, `--effort best`", maps.relief(), ["--effort", "best"], 1),
        ("pixel-art world, `--effort best`", pixel_art, ["--effort", "best"], 1),
    ]
    if "--huge" in sys.argv:
        cases.append(("32768² PNG → PNG", maps.mirrored(32768, 32768), [], 3))
        cases.append(("32768×3277 PNG → PNG", maps.mirrored(32768, 3277), [], 3))

    output = maps.WORK / "runs" / "output"
    interpreter = measure([sys.executable, "-c", ""], output).peak
    print(f"libvips {pyvips.version(0)}.{pyvips.version(1)}.{pyvips.version(2)}, {os.cpu_count()} cores\n")
    maps.print_header("input → tiles", "speed", "bytes", "peak memory", "vastmap", "libvips", "decoding alone")
    for name, source, options, count in cases:
        suffix = ".jpg[Q=85]" if "jpeg" in options else ".png"
        peer_runs, our_runs, floors = [], [], []
        for _ in range(count):
            floors.append(measure([decode, str(source)], output))
            peer_runs.append(measure([sys.executable, "-c", PEER, str(source), str(output / "map"), suffix], output))
            our_runs.append(measure([vastmap, "slice", str(source), "-o", str(output / "map"), *options], output))
        if source.name.startswith("mirrored"):
            maps.assert_distinct(output / "map")
        ours, peer = median(our_runs), median(peer_runs)
        peer.peak -= interpreter
        ratios = [peer.seconds / ours.seconds, ours.size / peer.size, ours.peak / peer.peak]
        costs = [f"{run.seconds:.2f} s, {run.size / 1e6:.1f} MB, {run.peak / 1e6:.0f} MB" for run in (ours, peer)]
        maps.print_row(name, *(f"{ratio:.2f}×" for ratio in ratios), *costs, f"{median(floors).seconds:.2f} s")
    shutil.rmtree(output.parent)


if __name__ == "__main__":
    main()
