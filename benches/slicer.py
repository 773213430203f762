"""Runs the slicer beside libvips and libviprs, and prints time, bytes and peak memory as ratios.

Usage: python benches/slicer.py [--huge]     (--huge adds the gigapixel rows, which take some minutes and 4 GB of disk)
Needs `pip install pyvips pyvips-binary` and GNU time.
"""

import contextlib
import math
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
picture.dzsave(sys.argv[2], tile_size=254, overlap=1, depth="onetile", suffix=sys.argv[3])
print(time.perf_counter() - start)
"""

# What a tile of 256 px owns within its gutter.
STEP = 254
# More than there is work for, so that what is left to the busiest is what cannot be shared.
MANY_THREADS = 32


@dataclass
class Case:
    """One row of the table."""

    name: str
    source: Path
    options: list[str]
    runs: int

    @property
    def format(self) -> str:
        """That of the tiles."""
        return "jpeg" if "jpeg" in self.options else "png"


@dataclass
class Run:
    """One run's cost."""

    seconds: float
    peak: int
    size: int


def set_aside(output: Path) -> None:
    """Empties a folder without deleting: ext4 is slow to make files just after many were removed."""
    if output.exists():
        output.rename(tempfile.mkdtemp(dir=output.parent))
    output.mkdir(parents=True)
    os.sync()


def measure(command: list[str], output: Path) -> Run:
    """Runs a command that writes under `output`. If it prints a bare number, that is its time."""
    set_aside(output)
    start = time.perf_counter()
    done = subprocess.run(["/usr/bin/time", "-f", "%M", *command], check=True, capture_output=True, text=True)
    seconds = time.perf_counter() - start
    if done.stdout.strip().replace(".", "", 1).isdigit():
        seconds = float(done.stdout)
    size = sum(tile.stat().st_size for tile in output.rglob("*") if tile.suffix in (".png", ".jpg", ".jpeg"))
    return Run(seconds, int(done.stderr.split()[-1]) * 1024, size)


def median(runs: list[Run]) -> Run:
    """The median time and peak of several runs."""
    return Run(statistics.median(r.seconds for r in runs), int(statistics.median(r.peak for r in runs)), runs[0].size)


def busiest_thread(command: list[str]) -> float:
    """The most CPU seconds that one thread of a command takes, from the scheduler's counts every millisecond."""
    nanoseconds = 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            # A thread may end while it is looked at.
            with contextlib.suppress(OSError):
                for counts in Path(f"/proc/{process.pid}/task").glob("*/schedstat"):
                    nanoseconds = max(nanoseconds, int(counts.read_text().split()[0]))
            time.sleep(0.001)
    return nanoseconds / 1e9


def psnr(source: Path, tiles: Path) -> float:
    """Of JPEG tiles named X_Y, against their source, with libvips decoding both."""
    original = pyvips.Image.new_from_file(str(source))
    across = math.ceil(original.width / STEP)
    down = math.ceil(original.height / STEP)
    files = [pyvips.Image.new_from_file(str(tiles / f"{x}_{y}.jpg")) for y in range(down) for x in range(across)]
    owned = [file.crop(1, 1, STEP, STEP) for file in files]
    joined = pyvips.Image.arrayjoin(owned, across=across).crop(0, 0, original.width, original.height)
    return 10 * math.log10(255**2 / float(((joined - original) ** 2).avg()))


def costs(run: Run) -> str:
    """Time, output and peak memory."""
    return f"{run.seconds:.2f} s, {run.size / 1e6:.1f} MB, {run.peak / 1e6:.0f} MB"


def rival_costs(rival: str, case: Case, output: Path) -> str:
    """Those of libviprs, which holds the whole picture and refuses a large one."""
    command = [rival, str(case.source), str(output / "map"), case.format]
    try:
        return costs(median([measure(command, output) for _ in range(min(case.runs, 3))]))
    except subprocess.CalledProcessError:
        return "fails"


def all_cases() -> list[Case]:
    """The rows that the arguments ask for."""
    pixel_art = maps.corpus("maps/browserquest-world.png")
    cases = [
        Case("4096² relief PNG → PNG", maps.relief(), [], 7),
        Case("5400×2700 relief PNG → PNG", maps.small_relief(), [], 7),
        Case("pixel-art world PNG → PNG", pixel_art, [], 7),
        Case("4096² relief JPEG → JPEG 85", maps.as_jpeg(maps.relief()), ["--format", "jpeg"], 7),
        Case("5400×2700 relief JPEG → JPEG 85", maps.as_jpeg(maps.small_relief()), ["--format", "jpeg"], 7),
        Case("10800×5400 relief JPEG → JPEG 85", maps.corpus("maps/shadedrelief.jpg"), ["--format", "jpeg"], 7),
        Case("4096² relief, tiled LZW TIFF → PNG", maps.relief_tiff(), [], 7),
        Case("4096² relief, `--effort best`", maps.relief(), ["--effort", "best"], 1),
        Case("pixel-art world, `--effort best`", pixel_art, ["--effort", "best"], 1),
    ]
    if "--huge" in sys.argv:
        cases.append(Case("32768² PNG → PNG", maps.mirrored(32768, 32768), [], 3))
        cases.append(Case("32768×3277 PNG → PNG", maps.mirrored(32768, 3277), [], 3))
    return cases


def main() -> None:
    """Prints the table, and what else is measured of its maps."""
    vastmap = maps.command()
    decode = maps.build(*maps.WITHOUT_WINDOW, "--bench", "decode")
    rival = maps.build("--manifest-path", "benches/libviprs/Cargo.toml", "--bin", "libviprs-rival")
    output = maps.WORK / "runs" / "output"
    tiles = output / "map"
    interpreter = measure([sys.executable, "-c", ""], output).peak
    print(f"libvips {pyvips.version(0)}.{pyvips.version(1)}.{pyvips.version(2)}, {os.cpu_count()} cores\n")
    maps.print_header(
        "input → tiles", "speed", "bytes", "peak memory", "vastmap", "libvips", "libviprs", "busiest thread"
    )
    remarks = []
    for case in all_cases():
        suffix = ".jpg[Q=85]" if case.format == "jpeg" else ".png"
        command = [vastmap, "slice", str(case.source), "-o", str(tiles), *case.options]
        peer_runs, our_runs = [], []
        for _ in range(case.runs):
            peer_runs.append(measure([sys.executable, "-c", PEER, str(case.source), str(tiles), suffix], output))
            our_runs.append(measure(command, output))
        if case.source.name.startswith("mirrored"):
            maps.assert_distinct(tiles)
        elif case.format == "jpeg":
            remarks.append(f"{case.name}: PSNR {psnr(case.source, tiles / '0'):.2f} dB")
        elif not case.options and case.source.suffix == ".png":
            here, there = subprocess.check_output([decode, tiles], text=True).split()
            remarks.append(f"{case.name}: a tile decodes in {here} µs, and in {there} with the png crate")

        set_aside(output)
        busiest = busiest_thread([*command, "--threads", str(MANY_THREADS)])
        ours, peer = median(our_runs), median(peer_runs)
        peer.peak -= interpreter
        ratios = [peer.seconds / ours.seconds, ours.size / peer.size, ours.peak / peer.peak]
        others = [costs(peer), "" if "--effort" in case.options else rival_costs(rival, case, output)]
        maps.print_row(case.name, *(f"{ratio:.2f}×" for ratio in ratios), costs(ours), *others, f"{busiest:.2f} s")
    print("", *remarks, sep="\n")
    shutil.rmtree(output.parent)


if __name__ == "__main__":
    main()
