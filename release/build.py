"""Builds the command, the Godot library and the C libraries of some platforms, each into BUILT/PLATFORM.

Usage: python release/build.py WORK BUILT PLATFORM...
Linux needs cargo-zigbuild, Windows MinGW or Visual C++, Apple's systems Xcode, and Android ANDROID_NDK_HOME.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from platforms import GLIBC, PLATFORMS, ROOT, Platform

ANDROID_API = 24
OLDEST_APPLE = {"MACOSX_DEPLOYMENT_TARGET": "11.0", "IPHONEOS_DEPLOYMENT_TARGET": "13.0"}

# libdeflate picks its AVX-512 code at run time, but Zig compiles none unless it is allowed to.
ZIG_FLAGS = {"CFLAGS_x86_64_unknown_linux_gnu": "-mevex512"}


def has_standard_library(target: str) -> bool:
    """Whether `rustup target add` has been run for it."""
    folder = subprocess.check_output(["rustc", "--print", "target-libdir", "--target", target], text=True)
    return Path(folder.strip()).is_dir()


def android_tools(target: str) -> dict[str, str]:
    """The NDK's compiler and archiver, as cargo and its build scripts look for them."""
    tools = next(Path(os.environ["ANDROID_NDK_HOME"]).glob("toolchains/llvm/prebuilt/*/bin"))
    compiler, prefix = str(tools / f"{target}{ANDROID_API}-clang"), f"CARGO_TARGET_{target.upper().replace('-', '_')}"
    return {
        "TARGET_CC": compiler,
        "TARGET_AR": str(tools / "llvm-ar"),
        f"{prefix}_LINKER": compiler,
        # Newer devices have pages of 16 KiB.
        f"{prefix}_RUSTFLAGS": "-Clink-arg=-Wl,-z,max-page-size=16384",
    }


def compile_for(work: Path, platform: Platform, target: str, workspace: Path, *what: str) -> Path:
    """Returns the folder of the outputs."""
    output = work / "target-dist"
    # Zig links against any version of glibc.
    verb, named = ("zigbuild", f"{target}.{GLIBC}") if platform.system == "linux" else ("build", target)
    command = ["cargo", verb, "--locked", "--target", named]
    if not has_standard_library(target):
        command = [str(ROOT / ".ci/cross"), str(work), named, verb]
    tools = android_tools(target) if platform.system == "android" else {}
    tools |= ZIG_FLAGS if platform.system == "linux" else {}
    options = ["--profile", "dist", "--target-dir", str(output), *what]
    subprocess.run([*command, *options], cwd=workspace, env={**os.environ, **OLDEST_APPLE, **tools}, check=True)
    return output / target / "dist"


def strip_archive(archive: Path) -> None:
    """Cargo strips only what it links. The objcopy that comes with Rust reads every platform's files."""
    sysroot = Path(subprocess.check_output(["rustc", "--print", "sysroot"], text=True).strip())
    objcopy = next(sysroot.glob("lib/rustlib/*/bin/rust-objcopy"))
    libraries = dict.fromkeys(["LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"], str(sysroot / "lib"))
    subprocess.run([objcopy, "--strip-debug", archive], env={**os.environ, **libraries}, check=True)


def build(work: Path, platform: Platform, folder: Path) -> None:
    """The folder appears only once it is whole."""
    libraries = ["-p", "vastmap-c", *["-p", "godot_vastmap"] * platform.has_godot, "--lib", "--features", "http"]
    names = platform.c_libraries + [platform.shared_library("godot_vastmap")] * platform.has_godot
    outputs = []
    for target in platform.targets:
        outputs.append(compile_for(work, platform, target, ROOT / "integrations", *libraries))
        if platform.wheel_tag:
            compile_for(work, platform, target, ROOT, "--bin", "vastmap")
    draft = work / "dist-draft"
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    for name in names + [platform.command] * bool(platform.wheel_tag):
        if len(outputs) == 1:
            shutil.copy(outputs[0] / name, draft)
        else:
            subprocess.run(["lipo", "-create", "-output", draft / name, *(out / name for out in outputs)], check=True)
    if "libvastmap.a" in names:
        strip_archive(draft / "libvastmap.a")
    shutil.rmtree(folder, ignore_errors=True)
    shutil.move(draft, folder)


def main() -> None:
    """Builds one platform after another."""
    if len(sys.argv) < 4 or not set(sys.argv[3:]) <= set(PLATFORMS):
        raise SystemExit(f"{__doc__}The platforms are {', '.join(PLATFORMS)}.")
    work, built = (Path(folder).resolve() for folder in sys.argv[1:3])
    for folder in (work, built):
        folder.mkdir(parents=True, exist_ok=True)
    for name in sys.argv[3:]:
        build(work, PLATFORMS[name], built / name)


if __name__ == "__main__":
    main()
