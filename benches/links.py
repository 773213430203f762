"""Flies `vastmap bench` behind links and disks that are the limit, and as games move their cameras.

Usage: python benches/links.py [--no-baselines]
Needs `pip install pyvips pyvips-binary`.
"""

import json
import subprocess
import sys
from pathlib import Path

import maps
from slow_server import SlowServer

ROUND_TRIP_MS = 30
# What a tile of 256 px owns within its gutter.
TILE = 254
VIEWPORT = (1920, 1080)
SIZE = (32768, 16384)

Results = dict[str, float]

CASES: list[str] = [
    *(f"--link 20Mbit --speed 1000 --path {path}" for path in ("pan", "turns")),
    *(f"--link 100Mbit --speed 4000 --path {path}" for path in ("pan", "turns")),
    "--serial-ms 8 --speed 3000 --path turns",
    *(f"--link 20Mbit --speed 2500 --path {path}" for path in ("pan", "turns")),
    *(
        f"--latency-ms 100 --speed 4000 --step-hz {steps} --fps {frames}"
        for steps, frames in ((20, 60), (20, 360), (30, 144), (50, 60), (60, 240), (60, 360))
    ),
    "--speed 0 --shake 60 --seconds 6",
]


def fly(vastmap: str, location: str, options: str, loader: str) -> Results:
    """One flight's results."""
    if "--latency-ms" not in options:
        options += f" --latency-ms {ROUND_TRIP_MS}"
    command = [vastmap, "bench", location, *options.split(), "--loader", loader, "--json"]
    results: Results = json.loads(subprocess.check_output(command))
    return results


def share(results: Results, key: str) -> str:
    """A share of the frames."""
    return f"{100 * results[key] / results['frames']:.1f}%"


def print_flights(vastmap: str, chart: Path) -> None:
    """The table of the modelled links."""
    ours = ["sharp", "within one level", "first sharp, s", "sharp after stopping, s", "reads", "less uploads: p99, ms"]
    maps.print_header("options", *ours, "background: sharp, within one level")
    for options in CASES:
        found = fly(vastmap, str(chart), options, "predict")
        baseline = ""
        if "--no-baselines" not in sys.argv:
            plain = fly(vastmap, str(chart), options, "background")
            baseline = f"{share(plain, 'sharp_frames')}, {share(plain, 'nearly_sharp_frames')}"
        maps.print_row(
            f"`{options}`",
            share(found, "sharp_frames"),
            share(found, "nearly_sharp_frames"),
            f"{found['seconds_to_first_sharp']:.2f}",
            f"{found['seconds_to_sharp_after_stop']:.2f}",
            found["reads"],
            f"{found['update_without_uploads_us_p99'] / 1000:.3f}",
            baseline,
        )


def tiles_in_middle(extent: int, seen: int) -> range:
    """The columns or rows under a view of the map's middle."""
    return range((extent - seen) // 2 // TILE, ((extent + seen) // 2 - 1) // TILE + 1)


def print_still_view(vastmap: str, chart: Path) -> None:
    """A still view through real sockets, beside the time that its own bytes take."""
    bits_per_second = 2_000_000
    columns = tiles_in_middle(SIZE[0], VIEWPORT[0])
    rows = tiles_in_middle(SIZE[1], VIEWPORT[1])
    view_bytes = sum((chart / f"0/{column}_{row}.jpg").stat().st_size for column in columns for row in rows)
    least = 8 * view_bytes / bits_per_second
    print(f"\nA still view over HTTP at 2 Mbit/s, whose bytes take {least:.1f} s:")
    for loader in ("predict", "background"):
        with SlowServer(chart.parent, bits_per_second, ROUND_TRIP_MS / 1000) as server:
            found = fly(vastmap, f"{server.url}/{chart.name}", "--speed 0 --seconds 1 --latency-ms 0", loader)
        seconds = found["seconds_to_first_sharp"]
        print(f"- {loader}: sharp after {seconds:.1f} s, {seconds / least:.2f}×", flush=True)


def main() -> None:
    """Prints the figures."""
    vastmap = maps.command()
    chart = maps.WORK / "chart"
    command = [vastmap, "slice", str(maps.chart(*SIZE)), "-o", str(chart), "--format", "jpeg", "--quality", "97"]
    subprocess.run(command, check=True, stdout=sys.stderr)
    maps.assert_distinct(chart)
    sizes = [tile.stat().st_size for tile in (chart / "0").iterdir()]
    print(f"A tile of level 0 takes {sum(sizes) / len(sizes) / 1000:.1f} KB on average.\n")
    print_flights(vastmap, chart)
    print_still_view(vastmap, chart)


if __name__ == "__main__":
    main()
