"""The platforms that a release is for, and what each gets."""

from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
GLIBC = "2.17"


@dataclass(frozen=True)
class Platform:
    """Its name is also that of its folder in the Godot addon."""

    name: str
    # Several are joined into one universal file.
    targets: tuple[str, ...]
    # Only a desktop has these two, and the command.
    wheel_tag: str | None = None
    npm_name: str | None = None
    has_godot: bool = True

    @property
    def system(self) -> str:
        """Such as linux."""
        return self.name.split("-")[0]

    @property
    def command(self) -> str:
        """The command's file."""
        return "vastmap.exe" if self.system == "windows" else "vastmap"

    def shared_library(self, stem: str) -> str:
        """The file that cargo makes of one."""
        suffix = "dylib" if self.system in ("macos", "ios") else "so"
        return f"{stem}.dll" if self.system == "windows" else f"lib{stem}.{suffix}"

    @property
    def c_libraries(self) -> list[str]:
        """The shared one, the static one, and on Windows the one that a linker takes for the shared."""
        if self.targets[0].endswith("msvc"):
            return ["vastmap.dll", "vastmap.lib", "vastmap.dll.lib"]
        return [self.shared_library("vastmap"), "libvastmap.a", *["libvastmap.dll.a"] * (self.system == "windows")]


PLATFORMS = {
    platform.name: platform
    for platform in (
        Platform("linux-x86_64", ("x86_64-unknown-linux-gnu",), "manylinux2014_x86_64", "linux-x64"),
        Platform("linux-aarch64", ("aarch64-unknown-linux-gnu",), "manylinux2014_aarch64", "linux-arm64"),
        Platform("windows-x86_64", ("x86_64-pc-windows-gnu",), "win_amd64", "win32-x64"),
        Platform("windows-x86_64-msvc", ("x86_64-pc-windows-msvc",), has_godot=False),
        Platform("macos", ("aarch64-apple-darwin", "x86_64-apple-darwin"), "macosx_11_0_universal2", "darwin"),
        Platform("ios", ("aarch64-apple-ios",)),
        Platform("android-aarch64", ("aarch64-linux-android",)),
        Platform("android-x86_64", ("x86_64-linux-android",)),
    )
}
