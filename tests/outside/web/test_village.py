"""The example game, in a window of Chromium's."""

import json

import browsers
import pytest
import village
from helpers import served
from hosts import Host
from package import PACKAGE, imports_of, newest_engines


@pytest.mark.skipif(browsers.NAME != "chromium", reason="only Chromium gives a page the whole window")
@newest_engines
def test_the_village_can_be_played(engine, project, village_map, desktop, tmp_path):
    for source in (project / "node_modules", PACKAGE / "example/village", village_map):
        (tmp_path / source.name).symlink_to(source)
    imports = f'<script type="importmap">{json.dumps({"imports": imports_of(engine)})}</script>'
    page = (PACKAGE / f"example/village/{engine}.html").read_text()
    (tmp_path / "index.html").write_text(
        page.replace('<script type="module" src="', f'{imports}<script type="module" src="village/')
    )
    with served(tmp_path, Host) as (url, _):
        village.play(desktop, lambda: desktop.start(*browsers.window_command(tmp_path, url)))
