"""The command and the C libraries, from a release's files alone."""

import os
import re
import shutil
import sys
import tarfile
import zipfile

import pytest
from helpers import distance, eventually, magnified, pixels
from release_files import DIST, painting, run, shipped

RUNNERS = {
    "linux-x86_64": [],
    "linux-aarch64": ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"],
    "windows-x86_64": os.environ["VASTMAP_WINE"].split(),
}


def unpacked(pattern, folder):
    shutil.unpack_archive(shipped(pattern), folder / "unpacked")
    (inner,) = (folder / "unpacked").iterdir()
    return inner


def check_slices_and_renders(command, folder):
    painting().save(folder / "a.png")
    run(*command, "slice", "a.png", "-o", "a.pmtiles", "--format", "auto", cwd=folder)
    run(*command, "render", "a.pmtiles", "-o", "b.png", "--viewport", "700x500", cwd=folder)
    assert distance(pixels(folder / "b.png"), pixels(painting())).max() == 0


def test_every_file_has_its_checksum_and_its_licences():
    files = [file for file in DIST.iterdir() if file.name != "SHA256SUMS"]
    assert run("sha256sum", "--check", "SHA256SUMS", cwd=DIST).count(": OK") == len(files)
    for file in files:
        with (zipfile.ZipFile if zipfile.is_zipfile(file) else tarfile.open)(file) as archive:
            names = " ".join(archive.namelist() if zipfile.is_zipfile(file) else archive.getnames())
        assert all(name in names for name in ("LICENSE-MIT", "LICENSE-APACHE", "THIRD-PARTY")), file


def test_pip_installs_the_command(tmp_path):
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    run(tmp_path / "venv/bin/pip", "install", "--no-index", "--find-links", DIST, "vastmap")
    check_slices_and_renders([tmp_path / "venv/bin/vastmap"], tmp_path)


@pytest.mark.parametrize("platform", RUNNERS)
def test_each_desktops_command_runs(platform, tmp_path):
    folder = unpacked(f"vastmap-[0-9]*-{platform}.*", tmp_path)
    assert "libwebp-sys" in (folder / "THIRD-PARTY-vastmap.txt").read_text()
    check_slices_and_renders([*RUNNERS[platform], next(folder.glob("vastmap*"))], tmp_path)


def test_linux_needs_no_newer_glibc_than_2_17(tmp_path):
    for file in (shipped("*godot*.zip"), *DIST.glob("vastmap-c-*-linux-*")):
        shutil.unpack_archive(file, tmp_path)
    programs = [*tmp_path.glob("addons/vastmap/linux-*/*"), *tmp_path.glob("vastmap-c-*/lib/*.so")]
    assert len(programs) == 6
    for program in programs:
        assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", run("readelf", "--version-info", program)))) <= 17
        assert ".symtab" not in run("readelf", "--sections", program)
    for archive in tmp_path.glob("vastmap-c-*/lib/*.a"):
        assert ".debug_info" not in run("readelf", "--sections", "--wide", archive)


def test_the_sdl2_example_builds_and_shows_a_map(desktop, tmp_path):
    painting(1500, 1000).save(tmp_path / "a.png")
    command = unpacked("vastmap-[0-9]*-linux-x86_64.*", tmp_path / "command") / "vastmap"
    run(command, "slice", "a.png", "-o", "world", cwd=tmp_path)
    prefix = unpacked("vastmap-c-*-linux-x86_64.*", tmp_path)
    run("cmake", "-S", prefix / "examples/sdl2", "-B", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path / "build")
    desktop.start(tmp_path / "build/scroll", tmp_path / "world")
    expected = magnified(pixels(tmp_path / "a.png"), (750, 500), 1, (960, 640))
    eventually(lambda: distance(desktop.screenshot(), expected).max() <= 1, 30)
