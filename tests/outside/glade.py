"""A small level that every engine shows: two trees, a pond that plays, lamps to spawn, and a normal map."""

import numpy as np
from helpers import distance, vastmap
from PIL import Image, ImageDraw

SIZE = (2000, 1200)
CENTER = (1000, 600)
# Each tree's bottom left corner.
TREES = [(940, 630), (1030, 700)]
# Feet that are behind the first tree, and then before it.
BEHIND, BEFORE = (1000, 600), (1000, 640)
NEAR_LAMPS = [(800, 500), (1200, 520)]
POND = (760, 640)
WATER = [(0, 90, 255), (0, 200, 255)]


def ground():
    rows, columns = np.mgrid[: SIZE[1], : SIZE[0]]
    return Image.fromarray(np.dstack([120 + columns % 50, 170 + rows % 40, 0 * rows + 100]).astype(np.uint8))


def tree():
    picture = Image.new("RGBA", (120, 200))
    ImageDraw.Draw(picture).rectangle((54, 100, 65, 199), fill=(110, 70, 30))
    ImageDraw.Draw(picture).ellipse((0, 0, 119, 175), fill=(30, 110, 60))
    return picture


def normals():
    """Round bumps of 80 px."""
    down, right = (np.mgrid[: SIZE[1], : SIZE[0]] % 80 - 39.5) / 40
    is_bump = down**2 + right**2 < 0.9
    x, y = right * is_bump, -down * is_bump
    return Image.fromarray(np.round(127.5 + 127.5 * np.dstack([x, y, np.sqrt(1 - x**2 - y**2)])).astype(np.uint8))


def make(folder):
    """Slices `glade.pmtiles`, and leaves `glade.png` and `normals.png` for the engine's own sprite."""
    pictures = {"ground": ground(), "tree": tree(), "normals": normals(), "glade": picture(size=SIZE)}
    pictures |= {f"water{index}": Image.new("RGB", (40, 40), color) for index, color in enumerate(WATER)}
    for name, image in pictures.items():
        image.save(folder / f"{name}.png", compress_level=1)
    trees = "".join(f'<object id="{1 + index}" gid="1" x="{x}" y="{y}"/>' for index, (x, y) in enumerate(TREES))
    lamp = (
        '<object id="{}" type="lamp" x="{}" y="{}"><point/><properties><property name="range" type="int" value="300"/>'
    )
    lamp += '<property name="color" type="color" value="#ffffcc00"/></properties></object>'
    lamps = "".join(lamp.format(10 + index, *place) for index, place in enumerate([*NEAR_LAMPS, (40, 40)]))
    (folder / "glade.tmx").write_text(f"""
        <map orientation="orthogonal" width="50" height="30" tilewidth="40" tileheight="40">
        <tileset firstgid="1" name="art"><tile id="0"><image source="tree.png"/></tile>
        <tile id="1"><image source="water0.png"/>
        <animation><frame tileid="1" duration="400"/><frame tileid="2" duration="400"/></animation></tile>
        <tile id="2"><image source="water1.png"/></tile></tileset>
        <imagelayer name="ground"><image source="ground.png"/></imagelayer>
        <layer name="pond" width="50" height="30"><data encoding="csv">
        {",".join("2" if cell == POND[1] // 40 * 50 + POND[0] // 40 else "0" for cell in range(1500))}</data></layer>
        <objectgroup name="trees">{trees}</objectgroup>
        <objectgroup name="things">{lamps}<object id="20" name="start" gid="3" x="1900" y="1100"/></objectgroup>
        </map>""")
    parts = ["--props", "trees", "--objects", "things", "--channel", f"normal={folder / 'normals.png'}"]
    vastmap("slice", folder / "glade.tmx", "-o", folder / "glade.pmtiles", *parts)


def picture(hero=None, lamps=(), trees=TREES, size=(640, 400), alpha=1.0):
    """What a camera at the centre sees. A hero is a red box of 20×40 px, and a lamp a yellow one of 8, each on its point."""
    world = ground()
    draw = ImageDraw.Draw(world)
    draw.rectangle((*POND, POND[0] + 39, POND[1] + 39), fill=WATER[0])
    for x, y in lamps:
        draw.rectangle((x - 4, y - 8, x + 3, y - 1), fill="yellow")
    for x, y in sorted([*trees, *[hero] * bool(hero)], key=lambda feet: feet[1]):
        if (x, y) == hero:
            draw.rectangle((x - 10, y - 40, x + 9, y - 1), fill="red")
        else:
            strength = alpha if (x, y) == TREES[0] else 1
            world.paste(tree(), (x, y - 200), tree().getchannel("A").point(lambda own, by=strength: round(own * by)))
    left, top = (middle - side // 2 for middle, side in zip(CENTER, size, strict=True))
    return world.crop((left, top, left + size[0], top + size[1]))


def error(shot, expected):
    """The largest difference in a view of the centre, but for the pond."""
    difference = distance(shot[..., :3], np.asarray(expected)[..., :3])
    left, top = (at - middle + side // 2 for at, middle, side in zip(POND, CENTER, shot.shape[1::-1], strict=True))
    difference[top : top + 40, left : left + 40] = 0
    return difference.max()


def pond(shot):
    return tuple(shot[shot.shape[0] // 2 + 60, shot.shape[1] // 2 - 220, :3].tolist())


def check_engine(shot, report, size=(640, 400)):
    """`shot` gives a screenshot by its title."""
    expected = {
        "behind": picture(BEHIND, NEAR_LAMPS, size=size),
        "before": picture(BEFORE, NEAR_LAMPS, size=size),
        "faded": picture(BEHIND, NEAR_LAMPS, size=size, alpha=0.5),
        "removed": picture(BEHIND, NEAR_LAMPS, TREES[1:], size),
        "restored": picture(BEHIND, NEAR_LAMPS, TREES[1:], size),
        "normals": normals().crop((1000 - size[0] // 2, 600 - size[1] // 2, 1000 + size[0] // 2, 600 + size[1] // 2)),
    }
    errors = {title: error(shot(title), image) for title, image in expected.items()}
    assert max(errors.values()) <= 2, errors
    assert set(map(tuple, report["pond"])) == set(WATER)
    assert report["lamp"] == [300, "#ffcc00"] and report["start"] == ["20", 1900, 1060, 40]
    assert report["lamps_far_away"] == 0


def check_lighting(shot):
    assert error(shot("lit"), shot("lit sprite")) <= 2
    assert error(shot("lit"), shot("lit without normals")) > 40
