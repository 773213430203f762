"""The npm package's command and its Vite plug-in, in a new project."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import browsers
import pytest
from helpers import ROOT, eventually, served, snippets
from psd_tools import PSDImage
from release_files import painting, run, shipped, vite_serving


def save_psd(project, blue):
    PSDImage.frompil(painting(blue=blue)).save(project / "art/world.psd")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("vite")
    (folder / "package.json").write_text('{"type": "module"}')
    run("npm", "install", "--silent", shipped("*.tgz"), "pixi.js@8", "vite", cwd=folder)
    (folder / "art").mkdir()
    (folder / "index.html").write_text('<script type="module" src="main.js"></script>')
    shutil.copy(Path(__file__).parent / "pages/main.js", folder)
    (config,) = (text for text in snippets(ROOT / "docs/vite.md", "js") if "vastmap/vite" in text)
    (folder / "vite.config.js").write_text(config)
    painting().save(folder / "art/clouds.png")
    return folder


def test_npx_runs_the_command(project):
    assert "700×500" in run("npx", "--no", "vastmap", "slice", "art/clouds.png", "-o", "by hand", cwd=project)


def test_a_served_page_follows_each_save_without_a_reload(project, tmp_path):
    save_psd(project, 90)
    with (
        served(tmp_path) as (report_url, reports),
        vite_serving(project, tmp_path / "vite.txt", "--base", "/game/", VITE_REPORT=report_url) as url,
        browsers.showing(url, tmp_path),
    ):

        def visit_that_sees(wanted):
            while (report := json.loads(reports.get(timeout=45)))[0] != wanted:
                pass
            return report[1]

        visits = [visit_that_sees("100,80,90,255")]
        save_psd(project, 200)
        visits.append(visit_that_sees("100,80,200,255"))
        (project / "art/world.psd").write_text("8BPS, cut short")
        visits.append(visit_that_sees("overlay"))
        save_psd(project, 33)
        visits.append(visit_that_sees("100,80,33,255"))
    assert len(set(visits)) == 1
    eventually(lambda: subprocess.run(["pgrep", "-f", f"{project}/.*--embedded"], check=False).returncode == 1, 10)


def test_a_build_has_the_maps_or_fails_with_the_cause(project):
    build = [project / "node_modules/.bin/vite", "build"]
    (project / "art/world.psd").write_text("8BPS, cut short")
    failed = subprocess.run(build, cwd=project, capture_output=True, text=True, check=False)
    assert failed.returncode != 0 and "world.psd" in failed.stderr

    save_psd(project, 120)
    with served(project / "dist") as (url, reports):
        run(*build, cwd=project, env={**os.environ, "VITE_REPORT": url})
        assert (project / "dist/clouds.pmtiles").is_file()
        with browsers.showing(url, project / "dist"):
            eventually(lambda: json.loads(reports.get(timeout=45))[0] == "100,80,120,255")
