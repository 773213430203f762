"""The cache of downloads. Each visit is a new page in one browser, and the server lets its HTTP cache keep nothing."""

import json
import os

import pytest
from helpers import distance, magnified, pixels, vastmap
from hosts import Host, picture
from package import FAR, NO_WORKER, SIZE
from PIL import Image

both_layouts = pytest.mark.parametrize("name", ["world", "world.pmtiles"])


@pytest.fixture
def visit(play, tmp_path):
    def run(visits, policy=None):
        """Gives what each page reports, with the lengths of the files that it has had of the maps."""
        sent, reports = [], []

        class Counter(Host):
            def do_GET(self):
                if self.path.startswith("/visit/"):
                    sent.append([])
                    if "publish" in visits[len(sent) - 1]:
                        (tmp_path / "live").unlink(missing_ok=True)
                        os.symlink(tmp_path / visits[len(sent) - 1]["publish"], tmp_path / "live")
                    return self.answer(204)
                self.is_of_map = self.path.startswith("/maps/")
                if self.is_of_map and visits[len(sent) - 1].get("isOffline"):
                    self.close_connection = True
                    return None
                self.path = self.path.removeprefix("/maps")
                return super().do_GET()

            def do_PUT(self):
                reports.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
                self.answer(204)

            def answer(self, status, body=b"", headers=None):
                if getattr(self, "is_of_map", False):
                    sent[-1].append(len(body))
                    self.is_of_map = False
                    headers = {**(headers or {}), "Cache-Control": visits[len(sent) - 1].get("caching", "no-cache")}
                super().answer(status, body, headers)

        play("visits", "pixi", Counter, policy, visits=visits)
        return [report | {"sent": lengths} for report, lengths in zip(reports, sent, strict=True)]

    return run


def error_of(report, source, tmp_path, center=FAR):
    assert "failure" not in report, report["failure"]
    return distance(picture(report["picture"], tmp_path / "seen.png"), magnified(source, center, 1, SIZE)).max()


@pytest.mark.parametrize(("name", "policy"), [("world", None), ("world.pmtiles", None), ("world.pmtiles", NO_WORKER)])
def test_a_second_visit_a_patch_and_no_server(name, policy, visit, wide, tmp_path):
    source = pixels(wide / "world.png")
    patched = source.copy()
    patched[590:600, 8400:8410] = [255, 0, 0, 255]
    Image.fromarray(patched[..., :3]).save(tmp_path / "patched.png", compress_level=1)
    for version, picture_file in (("old", wide / "world.png"), ("new", tmp_path / "patched.png")):
        vastmap("slice", picture_file, "-o", tmp_path / version / name)
    look = {"url": f"maps/live/{name}", "center": FAR}
    first, again, patch, offline = visit(
        [look | {"publish": "old"}, look, look | {"publish": "new"}, look | {"isOffline": True}], policy
    )
    assert sum(again["sent"]) < sum(first["sent"]) / 100
    # One tile of each level has changed, at most.
    assert 1 <= sum(length > 20_000 for length in patch["sent"]) <= 7 < len(first["sent"]) / 2
    assert error_of(again, source, tmp_path) <= 1
    assert error_of(patch, patched, tmp_path) <= 1 and error_of(offline, patched, tmp_path) <= 1


@both_layouts
def test_nothing_is_kept_that_says_no_store(name, visit):
    look = {"url": f"maps/{name}", "center": FAR, "caching": "private, no-store"}
    first, ahead = visit([look, look | {"download": True}])
    assert first["stored"] == 0 and "no-store" in ahead["failure"]


@pytest.mark.parametrize("mishap", ["damage", "delete", "forbid"])
def test_a_cache_in_trouble_costs_only_the_download(mishap, visit, wide, tmp_path):
    look = {"url": "maps/world.pmtiles", "center": FAR}
    first, second = visit([look, look | {"mishap": mishap}], NO_WORKER if mishap == "forbid" else None)
    assert error_of(second, pixels(wide / "world.png"), tmp_path) <= 1
    assert sum(second["sent"]) > 0.8 * sum(first["sent"])


def test_two_tabs_share_one_limit_and_the_oldest_tiles_go(visit, wide, tmp_path):
    limit = 8 << 20
    look = {"url": "maps/world", "size": limit}
    places = [(600, 600), (2100, 600), (3600, 600), (5100, 600)]
    visits = [look | {"center": place, "otherTab": (FAR if place[0] == 2100 else None)} for place in places]
    for index, source in enumerate(visits):
        source["url"] = f"maps/tinted{index}"
        tinted = pixels(wide / "world.png")[..., :3] ^ index
        Image.fromarray(tinted).save(tmp_path / "tinted.png", compress_level=1)
        vastmap("slice", tmp_path / "tinted.png", "-o", tmp_path / f"tinted{index}")
    *tour, last, oldest, off = visit([*visits, visits[-1], visits[0], visits[0] | {"size": 0}])
    assert sum(sum(report["sent"]) for report in tour) > limit >= max(report["stored"] for report in tour)
    assert sum(last["sent"]) < 100_000 < sum(oldest["sent"]) and off["stored"] == 0


@both_layouts
def test_a_region_is_downloaded_ahead(name, visit, wide, tmp_path):
    region = {"x": 7600, "y": 0, "width": 1400, "height": 1200}
    look = {"url": f"maps/{name}"}
    ahead, offline, elsewhere, too_large = visit(
        [
            look | {"download": region},
            look | {"center": FAR, "isOffline": True},
            look | {"center": (600, 600), "isOffline": True, "isBlurred": True},
            look | {"download": True, "size": 1 << 20},
        ]
    )
    assert ahead["progress"] == sorted(ahead["progress"]) and ahead["progress"][-1] == 1
    assert sum(ahead["sent"]) < (wide / "world.pmtiles").stat().st_size / 2
    assert error_of(offline, pixels(wide / "world.png"), tmp_path) <= 1
    assert "not in the cache" in elsewhere["failure"]
    assert too_large["failure"].startswith("limit") and "smaller" in too_large["failure"]


def test_a_level_that_was_downloaded_is_played_offline(visit, level, tmp_path):
    (tmp_path / "glade.pmtiles").symlink_to(level / "glade.pmtiles")
    look = {"url": "maps/glade.pmtiles"}
    _, offline = visit([look | {"download": True}, look | {"center": (1000, 600), "isOffline": True, "find": "start"}])
    assert offline["found"] == 1
    assert (
        distance(
            picture(offline["picture"], tmp_path / "seen.png"),
            magnified(pixels(level / "glade.png"), (1000, 600), 1, SIZE),
        ).mean()
        < 1
    )
