"""Flies `vastmap bench` over a 32768×16384 map, beside its two baselines.

Usage: python benches/streamer.py [--no-baselines]
Needs `pip install pyvips pyvips-binary`.
"""

import json
import subprocess
import sys

import maps

# Viewport, screen pixels a second, latency in ms, budget in MiB, path.
CASES: list[tuple[str, int, int, int, str]] = [
    *(("960x640", 1000, 30, 16, path) for path in ("pan", "diagonal", "turns")),
    *(("1920x1080", 4000, 30, 64, path) for path in ("pan", "diagonal", "turns")),
    ("1920x1080", 0, 30, 96, "zoom"),
    ("1920x1080", 8000, 100, 128, "pan"),
    ("1920x1080", 0, 30, 64, "jumps"),
    ("1920x1080", 0, 30, 64, "jumps --preload"),
    *(("1920x1080", 2000, 30, budget, f"pan --texture {texture}") for budget, texture in ((24, "rgba"), (6, "bc7"))),
    ("3840x2160", 500, 30, 64, "pan --zoom 0.51 --texture bc7"),
]


def fly(command: list[str], loader: str) -> dict[str, float]:
    """One flight's results."""
    results: dict[str, float] = json.loads(subprocess.check_output([*command, "--loader", loader, "--json"]))
    return results


def sharp(results: dict[str, float]) -> str:
    """The share of sharp frames."""
    return f"{100 * results['sharp_frames'] / max(results['frames'], 1):.1f}%"


def main() -> None:
    """Prints the table."""
    vastmap, world = maps.command(), maps.WORK / "world"
    subprocess.run([vastmap, "slice", maps.mirrored(32768, 16384), "-o", world], check=True, stdout=sys.stderr)
    maps.assert_distinct(world)
    ours = ["sharp", "loaded ÷ drawn", "`update` p99, ms", "less uploads: p50, p99"]
    maps.print_header("case", *ours, "background: sharp", "blocking: frames a second")
    flights = []
    for viewport, speed, latency, budget, path in CASES:
        options = f"--viewport {viewport} --speed {speed} --latency-ms {latency} --budget {budget}MiB --path {path}"
        command = [vastmap, "bench", str(world), *options.split()]
        found = fly(command, "predict")
        flights.append({**found, "budget_share": found["peak_bytes"] / (budget << 20)})
        baselines = ["", ""]
        if "--no-baselines" not in sys.argv and "--preload" not in path:
            baselines = [sharp(fly(command, "background")), f"{fly(command, 'blocking')['frames'] / 10:.1f}"]
        pace = f"{speed:,} px/s, " if speed else ""
        maps.print_row(
            f"{viewport.replace('x', '×')}, {pace}{latency} ms, {budget} MiB, {path.replace(' --', ', ')}",
            sharp(found),
            f"{found['tiles_loaded'] / found['tiles_drawn']:.2f}" if found["tiles_drawn"] else "",
            f"{found['update_us_p99'] / 1000:.2f}",
            ", ".join(f"{found[f'update_without_uploads_us_{rank}'] / 1000:.3f}" for rank in ("p50", "p99")),
            *baselines,
        )
    print("\nThe most in any row:")
    for key in ("blank_frames", "frames_to_sharp_max", "budget_share", "quiet_update_us_p99"):
        print(key, max(flight[key] or 0 for flight in flights))


if __name__ == "__main__":
    main()
