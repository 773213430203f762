"""Packs what build.py has made, for whichever platforms are in BUILT, into the files of a release.

Usage: python release/pack.py BUILT DIST, after `npm run build` in integrations/web.
"""

import hashlib
import io
import json
import os
import stat
import sys
import tarfile
import tomllib
import zipfile
from pathlib import Path

from licences import licence_files
from platforms import PLATFORMS, ROOT, Platform
from wheel.wheelfile import WheelFile

MANIFEST = tomllib.loads((ROOT / "Cargo.toml").read_text(encoding="utf-8"))
PROJECT = MANIFEST["workspace"]["package"]
VERSION = PROJECT["version"]
# The project's public home, once Cargo.toml has one.
HOME = PROJECT.get("repository")
PROGRAMS = ("vastmap", "vastmap.exe", "cli.js")
# A fixed time, so that the same files give the same archive. It is 1 January 2000.
SECONDS = 946_684_800

Files = dict[str, bytes]


def under(folder: str, files: Files) -> Files:
    """The same files within a folder."""
    return {f"{folder}/{name}": content for name, content in files.items()}


def files_in(folder: Path) -> Files:
    """All that lie under a folder, by their paths from it."""
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def mode_of(name: str) -> int:
    """A file's permissions."""
    return 0o755 if Path(name).name in PROGRAMS else 0o644


def write_archive(path: Path, files: Files) -> None:
    """A zip, a wheel or a gzipped tar, by its name."""
    if path.suffix in (".gz", ".tgz"):
        with tarfile.open(path, "w:gz") as tar:
            for name, content in sorted(files.items()):
                entry = tarfile.TarInfo(name)
                entry.size, entry.mode, entry.mtime = len(content), mode_of(name), SECONDS
                tar.addfile(entry, io.BytesIO(content))
        return
    with WheelFile(path, "w") if path.suffix == ".whl" else zipfile.ZipFile(path, "w") as archive:
        for name, content in sorted(files.items()):
            member = zipfile.ZipInfo(name, (2000, 1, 1, 0, 0, 0))
            member.external_attr = (stat.S_IFREG | mode_of(name)) << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)


def plain_archive(stem: str, platform: Platform, files: Files) -> tuple[str, Files]:
    """Of the kind that is usual there, with one folder in it."""
    return stem + (".zip" if platform.system == "windows" else ".tar.gz"), under(stem, files)


def command_archive(platform: Platform, built: Files) -> tuple[str, Files]:
    """The command alone."""
    files = {platform.command: built[platform.command], **licence_files("vastmap")}
    return plain_archive(f"vastmap-{VERSION}-{platform.name}", platform, files)


def wheel(platform: Platform, built: Files) -> tuple[str, Files]:
    """It has no Python in it: pip puts the command among its scripts."""
    tag, licences = f"py3-none-{platform.wheel_tag}", licence_files("vastmap")
    facts = ["Metadata-Version: 2.4", "Name: vastmap", f"Version: {VERSION}"]
    facts += [f"Summary: {MANIFEST['package']['description']}", f"License-Expression: {PROJECT['license']}"]
    facts += [f"License-File: {name}" for name in licences] + [f"Project-URL: Source, {HOME}"] * bool(HOME)
    about = {
        "METADATA": "\n".join([*facts, ""]).encode(),
        "WHEEL": f"Wheel-Version: 1.0\nGenerator: vastmap\nRoot-Is-Purelib: false\nTag: {tag}\n".encode(),
        **under("licenses", licences),
    }
    script = {f"vastmap-{VERSION}.data/scripts/{platform.command}": built[platform.command]}
    return f"vastmap-{VERSION}-{tag}.whl", script | under(f"vastmap-{VERSION}.dist-info", about)


def c_archive(platform: Platform, built: Files) -> tuple[str, Files]:
    """Laid out as CMake installs it, so that `find_package` finds it."""
    package = ROOT / "integrations/c"
    shared_folder = "bin" if platform.system == "windows" else "lib"
    config = (package / "cmake/vastmapConfig.cmake.in").read_text(encoding="utf-8")
    for key, folder in (
        ("CMAKE_INSTALL_INCLUDEDIR", "include"),
        ("CMAKE_INSTALL_LIBDIR", "lib"),
        ("shared_folder", shared_folder),
    ):
        config = config.replace(f"@PACKAGE_{key}@", f"${{CMAKE_CURRENT_LIST_DIR}}/../../../{folder}")
    version = f"""set(PACKAGE_VERSION {VERSION})
if(PACKAGE_VERSION VERSION_GREATER_EQUAL PACKAGE_FIND_VERSION)
  set(PACKAGE_VERSION_COMPATIBLE TRUE)
endif()
"""
    cmake = {
        "vastmapConfig.cmake": config.replace("@PACKAGE_INIT@", "").lstrip().encode(),
        "vastmapConfigVersion.cmake": version.encode(),
        "targets.cmake": (package / "cmake/targets.cmake").read_bytes(),
    }
    shared, *others = platform.c_libraries
    files = {f"{shared_folder}/{shared}": built[shared]} | {f"lib/{name}": built[name] for name in others}
    files |= under("include", files_in(package / "include")) | under("examples", files_in(package / "examples"))
    files |= under("lib/cmake/vastmap", cmake) | licence_files("vastmap-c")
    return plain_archive(f"vastmap-c-{VERSION}-{platform.name}", platform, files)


def godot_addon(built: dict[Platform, Files]) -> tuple[str, Files]:
    """Every platform's library, and for the editor each desktop's command."""
    files = {"vastmap.gdextension": (ROOT / "integrations/godot/addon/vastmap.gdextension").read_bytes()}
    for platform, own in built.items():
        names = {platform.shared_library("godot_vastmap"), platform.command} & set(own)
        files |= under(platform.name, {name: own[name] for name in names})
    return f"vastmap-godot-{VERSION}.zip", under("addons/vastmap", files | licence_files("godot_vastmap", "vastmap"))


def npm_package(built: dict[Platform, Files]) -> tuple[str, Files]:
    """With each desktop's command, so that one file installs anywhere and runs no script."""
    package = ROOT / "integrations/web"
    manifest = json.loads((package / "package.json").read_text(encoding="utf-8"))
    manifest = {key: value for key, value in manifest.items() if key not in ("scripts", "devDependencies", "files")}
    manifest |= {"bin": {"vastmap": "dist/node/cli.js"}} | ({"repository": HOME} if HOME else {})
    files = {"package.json": json.dumps(manifest, indent=2).encode(), "README.md": (package / "README.md").read_bytes()}
    if not (package / "dist/index.js").exists():
        raise SystemExit(f"{package} is not built; run `npm ci` and `npm run build` there")
    files |= under("dist", files_in(package / "dist")) | licence_files("vastmap-web", "vastmap")
    for platform, own in built.items():
        if platform.npm_name:
            files[f"bin/{platform.npm_name}/{platform.command}"] = own[platform.command]
    return f"vastmap-{manifest['version']}.tgz", under("package", files)


def main() -> None:
    """Writes the archives, and their checksums."""
    if len(sys.argv) != 3:
        raise SystemExit(__doc__)
    folder, dist = map(Path, sys.argv[1:])
    if os.environ.get("GITHUB_REF_TYPE") == "tag" and os.environ["GITHUB_REF_NAME"] != f"v{VERSION}":
        raise SystemExit(f"the tag is not v{VERSION}, which Cargo.toml has; change one of them")
    built = {platform: files_in(folder / name) for name, platform in PLATFORMS.items() if (folder / name).is_dir()}
    archives = [godot_addon(built), npm_package(built)]
    for platform, own in built.items():
        makers = (c_archive, command_archive, wheel) if platform.wheel_tag else (c_archive,)
        archives += [make(platform, own) for make in makers]
    dist.mkdir(parents=True, exist_ok=True)
    sums = ""
    for name, files in sorted(archives):
        write_archive(dist / name, files)
        sums += f"{hashlib.sha256((dist / name).read_bytes()).hexdigest()}  {name}\n"
    (dist / "SHA256SUMS").write_text(sums, encoding="utf-8")
    print(
        f"{dist}: {len(archives)} files; not built: {', '.join(sorted(set(PLATFORMS) - {own.name for own in built}))}"
    )


if __name__ == "__main__":
    main()
