"""Unpacks the corpus atlases and packs them again, beside the original tools and free-tex-packer-core.

Usage: python benches/atlases.py
Needs GNU time and `npm install free-tex-packer-core`, with NODE_PATH set to its node_modules.
"""

import csv
import json
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import maps
import pyvips


def bounding_area(info: dict[str, Any]) -> int:
    """The area of the box around each page's frames, so that no border is held against a tool."""
    area = 0
    for page in range(len(info["pages"])):
        frames = [frame for frame in info["frames"] if frame["page"] == page]
        sides = [
            max(frame[start] + frame[length] for frame in frames) - min(frame[start] for frame in frames)
            for start, length in (("x", "width"), ("y", "height"))
        ]
        area += sides[0] * sides[1]
    return area


def cost_of_packing(vastmap: str, sprites: Path) -> str:
    """The outcome, time and peak memory."""
    command = ["/usr/bin/time", "-f", "%e %M", vastmap, "atlas", "pack", str(sprites), "-o", f"{sprites}.json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    seconds, kibibytes = done.stderr.split()[-2:]
    size = sum(file.stat().st_size for file in sprites.iterdir())
    outcome = "refused" if done.returncode == 1 else "packed" if done.returncode == 0 else "crashed"
    return f"{size / 1e6:.1f} MB of files, {outcome} in {seconds} s and {int(kibibytes) * 1024 / 1e6:.0f} MB"


def large_sprites(vastmap: str, folder: Path) -> None:
    """Prints what long animations on large canvases take, and sprites that fit no page."""
    chart = pyvips.Image.new_from_file(str(maps.corpus("maps/schagen1689.jpg")))
    frames, oversized = folder / "frames", folder / "oversized"
    frames.mkdir()
    for number in range(400):
        figure = chart.crop(300 + 3 * number, 400, 120, 200).bandjoin(255)
        figure.embed(4 * number, 500, 1920, 1080).pngsave(str(frames / f"walk_{number:03}.png"), compression=1)
    print("400 frames of 1920×1080 with a figure of 120×200:", cost_of_packing(vastmap, frames))
    oversized.mkdir()
    solid = (pyvips.Image.black(16384, 16384) + [200, 0, 0, 128]).cast("uchar").copy(interpretation="srgb")
    solid.pngsave(str(oversized / "0.png"), palette=True, bitdepth=1, effort=1)
    for number in range(1, 40):
        shutil.copy(oversized / "0.png", oversized / f"{number}.png")
    print("40 translucent sprites of 16384²:", cost_of_packing(vastmap, oversized))


def main() -> None:
    """Prints the table."""
    vastmap = maps.command()

    def atlas(*arguments: str | Path) -> bytes:
        return subprocess.check_output([vastmap, "atlas", *arguments])

    maps.print_header("atlas", "frames", "vastmap", "÷ original", "÷ free-tex-packer", "seconds")
    to_original, to_peer = [], []
    for row in csv.DictReader(maps.corpus("atlases/index.tsv").read_text().splitlines(), delimiter="\t"):
        with tempfile.TemporaryDirectory() as folder:
            sprites, ours, theirs = (Path(folder) / name for name in ("sprites", "ours.json", "theirs"))
            atlas("unpack", maps.corpus(f"atlases/{row['name']}/{row['metadata_file']}"), "-o", sprites)
            start = time.perf_counter()
            pages = json.loads(atlas("pack", sprites, "-o", ours, "--padding", row["padding"], "--json"))["pages"]
            seconds = time.perf_counter() - start
            script = Path(__file__).with_name("free_tex_packer.js")
            subprocess.run(["node", script, sprites, theirs, row["padding"]], check=True)
            peer = sum(bounding_area(json.loads(atlas("info", file, "--json"))) for file in theirs.glob("*.json"))
        area = sum(page["width"] * page["height"] for page in pages)
        to_original.append(area / int(row["bbox_area"]))
        to_peer.append(area / peer)
        sizes = ", ".join(f"{page['width']}×{page['height']}" for page in pages)
        maps.print_row(
            row["name"], row["frames"], sizes, f"{to_original[-1]:.3f}", f"{to_peer[-1]:.3f}", f"{seconds:.1f}"
        )
    for name, summary in (("mean", statistics.mean), ("worst", max)):
        maps.print_row(name, "", "", f"{summary(to_original):.3f}", f"{summary(to_peer):.3f}", "")
    with tempfile.TemporaryDirectory() as folder:
        large_sprites(vastmap, Path(folder))


if __name__ == "__main__":
    main()
