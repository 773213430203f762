"""The C interface, as it is installed by CMake."""

import re
import shutil
import subprocess
from pathlib import Path

import glade
import numpy as np
import pytest
import village
from helpers import (
    ENGINES_BUILT,
    RELEASE,
    ROOT,
    both_manuals,
    distance,
    eventually,
    is_seamless,
    magnified,
    pixels,
    vastmap,
)
from PIL import Image

HERE = Path(__file__).parent
PACKAGE = ROOT / "integrations/c"
STRICT = ["-Wall", "-Wextra", "-Werror"]
ALL_LEAKS = ["--leak-check=full", "--errors-for-leak-kinds=all", "--show-leak-kinds=all"]
VALGRIND = ["valgrind", "-q", "--error-exitcode=9", "--fair-sched=yes", *ALL_LEAKS]
SIZE = (960, 640)


def run(*command):
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-6000:]
    return done.stdout


def build(source, folder, prefix):
    flags = " ".join(["-g", *STRICT])
    run("cmake", "-S", source, "-B", folder, f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_C_FLAGS={flags}")
    run("cmake", "--build", folder)
    return folder


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    options = ["-DVASTMAP_CARGO_PROFILE=dev", f"-DVASTMAP_CARGO_TARGET_DIR={ENGINES_BUILT.parent}"]
    run("cmake", "-S", PACKAGE, "-B", folder / "build", *options)
    run("cmake", "--build", folder / "build")
    run("cmake", "--install", folder / "build", "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved since")


@pytest.fixture(scope="module")
def checks(prefix, level, walls, tmp_path_factory):
    folder = build(HERE, tmp_path_factory.mktemp("checks"), prefix)
    y, x = np.mgrid[:700, :1000]
    Image.fromarray(np.dstack([x % 251, y % 241, x // 251 + 16 * (y // 241)]).astype(np.uint8)).save(
        folder / "world.png"
    )
    for name in ("world", "world.pmtiles"):
        vastmap("slice", folder / "world.png", "-o", folder / name)
    shutil.copy(level / "glade.pmtiles", folder)
    shutil.copy(walls / "yard.pmtiles", folder)
    shutil.copytree(folder / "world", folder / "holed")
    (folder / "holed/0/1_1.png").unlink()
    return folder


@pytest.mark.parametrize("compiler", [["gcc", "-xc", "-std=c99"], ["g++", "-xc++", "-std=c++11"]])
def test_the_header_stands_alone_in_c99_and_cpp11(compiler, prefix):
    run(*compiler, *STRICT, "-pedantic", "-fsyntax-only", prefix / "include/vastmap.h")


def test_the_library_exports_the_headers_functions_and_the_c_test_calls_them_all(prefix):
    declared = set(re.findall(r"^\w.*\b(vastmap_\w+)\(", (prefix / "include/vastmap.h").read_text(), re.MULTILINE))
    exported = run("nm", "--dynamic", "--defined-only", "--just-symbols", prefix / "lib/libvastmap.so").split()
    assert declared == set(exported)
    assert declared == set(re.findall(r"(vastmap_\w+)\(", (HERE / "functions.c").read_text()))


def test_a_program_that_calls_all_of_the_released_header_still_builds(prefix, tmp_path):
    assert (build(RELEASE / "tests/outside/c", tmp_path, prefix) / "functions").exists()


def test_every_function_and_its_misuse_is_clean_under_valgrind(checks):
    run(*VALGRIND, checks / "functions", checks)


def test_the_library_can_be_unloaded_again_and_again(checks, prefix):
    command = [checks / "unloading", prefix / "lib/libvastmap.so", checks / "world.pmtiles"]
    run(*command, 100)
    run(*VALGRIND, *command, 3)


def check_shows_the_source(desktop, wide):
    source = pixels(wide / "world.png")
    middle = (source.shape[1] // 2, source.shape[0] // 2)
    eventually(lambda: distance(desktop.screenshot(), magnified(source, middle, 1, SIZE)).max() == 0)
    desktop.do("mousemove", 400, 300, "click", 4)
    zoomed = magnified(source, middle, 1.25, SIZE)
    eventually(lambda: is_seamless(distance(desktop.screenshot(), zoomed)))
    desktop.do("keydown", "Right")
    eventually(lambda: distance(desktop.screenshot(), zoomed).mean() > 10)
    desktop.do("keyup", "Right")


@both_manuals
def test_the_sdl2_example_shows_the_source(manual, prefix, desktop, wide, tmp_path):
    folder = build(manual / "integrations/c/examples/sdl2", tmp_path / "build", prefix)
    desktop.start(folder / "scroll", wide / "world")
    check_shows_the_source(desktop, wide)
    desktop.program.terminate()
    assert desktop.program.wait() == 0


def test_the_sdl2_examples_hero_passes_behind_and_before_a_tree(prefix, desktop, level, tmp_path):
    desktop.start(build(PACKAGE / "examples/sdl2", tmp_path / "build", prefix) / "scroll", level / "glade.pmtiles")
    eventually(lambda: glade.error(desktop.screenshot(), glade.picture(glade.BEHIND, glade.NEAR_LAMPS, size=SIZE)) <= 1)
    shutil.copy(tmp_path / "screenshot.png", tmp_path / "behind.png")
    for color in glade.WATER:
        eventually(lambda color=color: glade.pond(desktop.screenshot()) == color)

    def stands_before_the_trunk():
        # Zoomed in, a step is short.
        desktop.do("keydown", "Down", "sleep", 0.04, "keyup", "Down", "sleep", 0.3)
        shot = desktop.screenshot()[..., :3]
        return (shot[170:315, 480] == [255, 0, 0]).all() and shot[140, 480, 1] < 120

    desktop.do("mousemove", 400, 300, "click", "--repeat", 6, 4)
    eventually(stands_before_the_trunk, 30)


def test_the_village_can_be_played(prefix, village_map, desktop, tmp_path):
    game = build(PACKAGE / "examples/sdl2", tmp_path / "build", prefix) / "village"
    village.play(desktop, lambda: desktop.start(game, village_map), tmp_path)


@both_manuals
def test_the_love_example_shows_the_source(manual, prefix, desktop, wide):
    installed = [prefix / "include/vastmap.h", prefix / "lib/libvastmap.so"]
    desktop.start("love", manual / "integrations/c/examples/love", *installed, wide / "world.pmtiles")
    check_shows_the_source(desktop, wide)
    desktop.program.terminate()
    assert desktop.program.wait() == 0
