"""What tile format and tile size cost, on a painted map and on pixel art.

Usage: python benches/choices.py
"""

import json
import shutil
import subprocess
import time

import maps


def main() -> None:
    """Prints the tables."""
    vastmap, output = maps.command(), maps.WORK / "choice"

    def run(*arguments: object) -> dict[str, float]:
        results: dict[str, float] = json.loads(subprocess.check_output([vastmap, *map(str, arguments), "--json"]))
        return results

    maps.print_header(
        "tiles", *(f"{kind}: {cost}" for kind in ("relief", "pixel art") for cost in ("MB", "slice s", "verify s"))
    )
    for options in ("png", "png --effort best", "qoi", "webp", "jpeg", "webp --quality 85", "auto --quality 85"):
        cells = []
        background = ["--background", "black"] if options == "jpeg" else []
        for source in (maps.relief(), maps.corpus("maps/browserquest-world.png")):
            shutil.rmtree(output, ignore_errors=True)
            sliced = run("slice", source, "-o", output, "--gutter", 0, "--format", *options.split(), *background)
            start = time.perf_counter()
            run("verify", output)
            cells += [f"{sliced['bytes'] / 1e6:.1f}", f"{sliced['seconds']:.2f}", f"{time.perf_counter() - start:.2f}"]
        maps.print_row(f"`{options}`", *cells)

    print()
    maps.print_header("tile size", "files", "`update` p99, ms", "least budget that stays sharp, MiB")
    for tile_size in (128, 256, 512, 1024):
        files = run("slice", maps.mirrored(32768, 3277), "-o", output, "--gutter", 0, "--tile-size", tile_size)["tiles"]
        for budget in (12, 16, 24, 32, 48, 64, 96, 128):
            flown = run(
                "bench", output, "--path", "diagonal", "--latency-ms", 30, "--seconds", 4, "--budget", f"{budget}MiB"
            )
            if flown["sharp_frames"] == flown["frames"]:
                maps.print_row(tile_size, files, f"{flown['update_us_p99'] / 1000:.2f}", budget)
                break
    shutil.rmtree(output)


if __name__ == "__main__":
    main()
