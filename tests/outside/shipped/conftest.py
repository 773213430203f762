import os
import shutil

import pytest


@pytest.fixture(scope="session", autouse=True)
def no_rust(tmp_path_factory):
    """Neither cargo nor another vastmap is on the path, and Godot has settings of its own."""
    folders = os.environ["PATH"].split(os.pathsep)
    kept = [folder for folder in folders if not any(shutil.which(name, path=folder) for name in ("cargo", "vastmap"))]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", os.pathsep.join(kept))
        for name in ("CONFIG", "DATA", "CACHE"):
            patch.setenv(f"XDG_{name}_HOME", str(tmp_path_factory.mktemp("home")))
        yield
