import json
import subprocess
from pathlib import Path

import pytest
from helpers import report_of
from hosts import Host
from package import PACKAGE, family, imports_of


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    subprocess.run(["npm", "pack", "--ignore-scripts", "--pack-destination", folder], cwd=PACKAGE, check=True)
    (folder / "package.json").write_text('{"type": "module"}')
    versions = json.loads((PACKAGE / "package.json").read_text())["devDependencies"]
    wanted = [f"{name}@{versions[name].replace('^', '')}" for name in ("pixi.js", "phaser", "pixi7")]
    wanted += ["phaser3@npm:phaser@3.90.0", "vite@6"]
    subprocess.run(["npm", "install", "--silent", *folder.glob("*.tgz"), *wanted], cwd=folder, check=True)
    return folder


@pytest.fixture
def play(project, wide, tmp_path):
    def run(scene, engine=None, host=Host, policy=None, **orders):
        """`policy` is the page's content security policy."""
        for source in (project / "node_modules", Path(__file__).parent / "pages", *wide.iterdir()):
            (tmp_path / source.name).symlink_to(source)
        orders |= {"scene": scene, "engine": family(engine), "isOld": engine != family(engine)}
        (tmp_path / "orders.json").write_text(json.dumps(orders))
        head = f'<meta http-equiv="Content-Security-Policy" content="{policy}">' if policy else ""
        head += f'<script type="importmap">{json.dumps({"imports": imports_of(engine)})}</script>'
        (tmp_path / "index.html").write_text(f'{head}<body><script type="module" src="pages/scenes.js"></script>')
        report = report_of(tmp_path, host)
        assert not isinstance(report, dict) or "error" not in report, report["error"]
        return report

    return run
