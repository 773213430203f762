"""Unpacks the corpus atlases and packs them again, beside the original tools and free-tex-packer-core.

Usage: python benches/atlases.py
Needs `npm install free-tex-packer-core`, with NODE_PATH set to its node_modules.
"""

import csv
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import maps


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


def main() -> None:
    """Prints the table."""
    vastmap = maps.build("--bin", "vastmap")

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


if __name__ == "__main__":
    main()
