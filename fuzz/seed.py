"""Fills fuzz/corpus with a few valid files for each target."""

import base64
import gzip
import io
import json
import plistlib
import struct
import zipfile
import zlib
from pathlib import Path

HERE = Path(__file__).resolve().parent
FIXTURES = HERE.parent / "tests/fixtures/v1"


def read(pattern: str) -> list[bytes]:
    """The fixtures that match."""
    return [path.read_bytes() for path in sorted(FIXTURES.glob(pattern))]


def archive(metadata: bytes, compression: int) -> bytes:
    """A small archive with a leaf directory. Uncompressed, its every byte is open to mutation."""
    tile = read("grid-png/0/0_0.png")[0]
    pack = gzip.compress if compression == 2 else bytes
    leaf = pack(bytes([2, 0, 1, 1, 4, *[len(tile) & 127 | 128, len(tile) >> 7] * 2, 1, 1]))
    sections = [pack(bytes([1, 0, 0, len(leaf), 1])), pack(metadata), leaf, tile]
    places = [n for i, part in enumerate(sections) for n in (127 + sum(map(len, sections[:i])), len(part))]
    header = struct.pack("<7sB11Q6B25x", b"PMTiles", 3, *places, 5, 2, 1, 1, compression, 1, 2, 0, 1)
    return header + b"".join(sections)


def png_seed(level: int, channels: int) -> bytes:
    """A shape of 23×19, and rows with every filter."""
    rows = [bytes([y % 5, *(x * x * y % 7 for x in range(23 * channels))]) for y in range(19)]
    return bytes([23, 19, channels - 3]) + zlib.compress(b"".join(rows), level)


def tiled_seeds() -> list[bytes]:
    """A map in each orientation, one in JSON, and a world."""
    packed = base64.b64encode(zlib.compress(struct.pack("<4I", 1, 2, 3 | 5 << 29, 0))).decode()
    body = f"""<tileset firstgid="1" tilewidth="5" tileheight="7" margin="1" spacing="1" objectalignment="top"
        tilerendersize="grid" fillmode="preserve-aspect-fit"><image source="t.png" trans="000080"/>
        <tileoffset x="1" y="2"/><tile id="1"><animation><frame tileid="0"/></animation></tile>
        <tile id="2" x="1" y="1" width="4" height="9"><image source="t.png"/></tile></tileset>
        <group name="a" opacity="0.5" tintcolor="#80ff8040" offsetx="1.5"><layer width="2" height="2" mode="multiply">
        <data encoding="base64" compression="zlib">{packed}</data></layer></group>
        <layer><data encoding="csv"><chunk x="-2" y="3" width="2" height="1">1,2</chunk></data></layer>
        <imagelayer repeatx="1" offsety="3"><image source="t.png"/></imagelayer>
        <objectgroup><object gid="2" x="3" y="4" width="9" height="8" rotation="30"/>
        <object x="1" width="5" height="3"><ellipse/><properties><property name="p" type="class"><properties>
        <property name="q" type="object" value="2"/></properties></property></properties></object>
        <object><polygon points="0,0 9,2 3,7"/></object><object><polyline points="0,0 9,2"/></object></objectgroup></map>"""
    size = 'width="2" height="2" tilewidth="6" tileheight="4" hexsidelength="2" staggeraxis="x" infinite="1"'
    orientations = ("orthogonal", "isometric", "staggered", "hexagonal")
    texts = [f'<map orientation="{orientation}" {size}>{body}' for orientation in orientations]
    grid = {"width": 2, "height": 1, "tilewidth": 4, "tileheight": 4}
    tileset = {"firstgid": 1, "image": "t.png", "tiles": {"0": {"animation": [{"tileid": 1}]}}, **grid}
    layers = [{"type": "group", "name": "a", "layers": [{"type": "tilelayer", "data": [1, 2], **grid}]}]
    texts.append(json.dumps({"orientation": "isometric", "tilesets": [tileset], "layers": layers, **grid}))
    texts.append(json.dumps({"maps": [{"fileName": "a.tmx", "x": 1}], "patterns": [{"regexp": "(t).(png)"}]}))
    return [text.encode() for text in texts]


def descriptor(kind: bytes, items: list[bytes]) -> bytes:
    """Photoshop's, with keys of four letters."""
    return bytes(8) + kind + struct.pack(">I", len(items)) + b"".join(bytes(4) + item for item in items)


def photoshop_seed(compression: int, data: bytes) -> bytes:
    """A grey document of 2×2 px with one masked layer, whose every channel is `data`."""
    channel = struct.pack(">H", compression) + data
    area = struct.pack(">4i", 0, 0, 2, 2)
    extra = struct.pack(">I", 20) + area + bytes(8) + b"\x01a\0\0" + b"8BIMiOpa" + struct.pack(">2I", 4, 1 << 31)
    color = descriptor(b"RGBC", [key + b"doub" + struct.pack(">d", 99) for key in (b"Rd  ", b"Grn ", b"Bl  ")])
    items = [
        b"enabbool\1",
        b"Clr Objc" + color,
        b"Sz  UntF#Pxl" + struct.pack(">d", 2),
        b"Stylenum\0\0\0\0FStl\0\0\0\0CtrF",
    ]
    effects = bytes(8) + descriptor(b"null", [kind + b"Objc" + descriptor(kind, items) for kind in (b"SoFi", b"FrFX")])
    extra += b"8BIMlfx2" + struct.pack(">I", len(effects)) + effects
    record = area + struct.pack(">H" + "hI" * 3, 3, 0, len(channel), -1, len(channel), -2, len(channel))
    record += b"8BIMmul \xff\0\0\0" + struct.pack(">I", len(extra)) + extra
    layers = b"\0\x01" + record + channel * 3
    header = struct.pack(">4sH6xH2I2H2I", b"8BPS", 1, 1, 2, 2, 8, 1, 0, 0)
    return header + struct.pack(">2I", len(layers) + 8, len(layers)) + layers + bytes(4) + channel


def zipped_seed(entries: dict[str, bytes], compression: int) -> bytes:
    """A ZIP archive."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", compression) as writer:
        for name, data in entries.items():
            writer.writestr(name, data)
    return file.getvalue()


def ldtk_seed(layout: str) -> bytes:
    """A level with a background and a layer of each kind."""
    field = {"__identifier": "f", "__type": "Array<Point>", "__value": [{"cx": 1, "cy": 2}]}
    entity = {
        "__identifier": "e",
        "px": [3, 4],
        "__pivot": [0.5, 1],
        "width": 4,
        "height": 6,
        "fieldInstances": [field],
    }
    layer = {"__identifier": "a", "__cWid": 2, "__cHei": 1, "__gridSize": 4, "__opacity": 0.5, "__tilesetDefUid": 1}
    layer |= {
        "__pxTotalOffsetX": 1,
        "__pxTotalOffsetY": 0,
        "layerDefUid": 1,
        "intGridCsv": [1, 0],
        "autoLayerTiles": [],
    }
    layer |= {"gridTiles": [{"px": [4, 0], "src": [2, 3], "f": 1, "a": 0.5}], "entityInstances": [entity]}
    placing = {"topLeftPx": [1, 0], "scale": [1.5, 2], "cropRect": [1, 2, 5, 6]}
    level = {
        "identifier": "l",
        "worldX": 3,
        "worldY": -2,
        "worldDepth": 1,
        "pxWid": 8,
        "pxHei": 9,
        "__bgColor": "#123456",
    }
    level |= {"bgRelPath": "t.png", "bgPos": "Repeat" if layout == "Free" else "Cover", "__bgPos": placing}
    level["layerInstances"] = [{**layer, "__type": kind} for kind in ("IntGrid", "Tiles", "Entities")]
    definitions = {
        "layers": [{"uid": 1, "tilePivotX": 0.5, "intGridValues": [{"value": 1, "color": "#ff0000"}]}],
        "tilesets": [{"uid": 1, "identifier": "t", "relPath": "t.png", "tileGridSize": 5}],
    }
    worlds = [{"identifier": "w", "levels": [{**level, "layerInstances": None, "externalRelPath": "a.ldtk"}]}]
    return json.dumps(
        {"defs": definitions, "worldLayout": layout, "levels": [level], "worlds": worlds[: layout == "Free"]}
    ).encode()


def uvtt_seed(picture: bytes) -> bytes:
    """A map with a wall, a door and a light."""
    line = [{"x": 0, "y": 0.5}, {"x": 2, "y": 1}]
    things = {
        "line_of_sight": [line],
        "portals": [{"bounds": line, "closed": True}],
        "lights": [{"position": line[0], "range": 2}],
    }
    resolution = {"map_origin": line[0], "map_size": line[1]}
    return json.dumps({"resolution": resolution, **things, "image": base64.b64encode(picture).decode()}).encode()


def aseprite_seed(bits: int) -> bytes:
    """Two frames of 4×4 px, with a group, a linked cel, a tile map, a palette, a tag and a slice."""

    def block(kind: int, body: bytes) -> bytes:
        return struct.pack("<IH", len(body) + 6, kind) + body

    def cel(layer: int, kind: int, body: bytes) -> bytes:
        return block(0x2005, struct.pack("<H2hBHh5x", layer, 1, 0, 200, kind, 1) + body)

    pixels = bytes(range(8 * bits // 8))
    tiles = zlib.compress(pixels, 0)
    layers = [(1, 0), (0, 1), (2, 0)]
    first = [
        *(block(0x2004, struct.pack("<6HB3xH1sI", 1, kind, depth, 0, 0, 3, 99, 1, b"a", 0)) for kind, depth in layers),
        block(0x2019, struct.pack("<3I8xH4B", 1, 0, 0, 0, 1, 2, 3, 4)),
        block(0x2023, struct.pack("<3I2Hh14xHI", 0, 2, 2, 2, 2, 1, 0, len(tiles)) + tiles),
        block(0x2018, struct.pack("<H8x2HB12xH1s", 1, 0, 1, 2, 1, b"t")),
        block(0x2022, struct.pack("<3IH1s11i", 1, 3, 0, 1, b"s", 0, 1, 1, 3, 3, 1, 1, 1, 1, 2, 2)),
        cel(1, 0, struct.pack("<2H", 4, 2) + pixels),
        cel(2, 3, struct.pack("<3H4I10x", 1, 1, 32, 0, 0, 0, 0) + zlib.compress(struct.pack("<I", 1 | 5 << 29), 0)),
    ]
    frames = [first, [cel(1, 1, b"\0\0")]]
    body = b"".join(block(0xF1FA, struct.pack("<2H6x", len(chunks), 90) + b"".join(chunks)) for chunks in frames)
    return struct.pack("<I5HI", 0, 0xA5E0, 2, 4, 4, bits, 3).ljust(128, b"\0") + body


def krita_seed(space: str, pixel_bytes: int) -> bytes:
    """A description, a zero byte and one compressed tile."""
    layer = f'<layer name="a" nodetype="paintlayer" filename="l" x="-3" colorspacename="{space}" opacity="99"'
    layers = f'{layer} compositeop="hue" channelflags="1110"/>{layer}><masks><mask nodetype="selectionmask" filename="l"/></masks></layer>'
    group = f'<layer nodetype="grouplayer" passthrough="1"><layers>{layers}</layers></layer>'
    document = f'<DOC><IMAGE width="9" height="9" colorspacename="{space}"><layers>{group}</layers></IMAGE></DOC>'
    # LZF: 256 bytes as a literal and a run, and then runs of 256.
    tile = b"\1\0\x90\xe0\xf6\0" + b"\xe0\xf7\0" * (16 * pixel_bytes - 1)
    header = f"VERSION 2\nTILEWIDTH 64\nTILEHEIGHT 64\nPIXELSIZE {pixel_bytes}\nDATA 1\n0,0,LZF,{len(tile)}\n"
    return f"{document}\0{header}".encode() + tile


def slicer_seeds() -> dict[str, list[bytes]]:
    """Each in six lengths, since that chooses what is asked of it."""
    tile = read("grid-png/0/0_0.png")[0]
    stack = (
        b'<image w="16" h="16"><stack><stack name="a" opacity="0.5"><layer src="a.png" x="3"/></stack></stack></image>'
    )
    archives = [
        {"stack.xml": stack, "a.png": tile},
        {"maindoc.xml": b'<DOC><IMAGE width="16" height="16"/></DOC>', "mergedimage.png": tile},
    ]
    channels = [b"abcd", b"\0\2\0\3\xffa\1bc", zlib.compress(b"abcd"), zlib.compress(b"abcd")]
    seeds = {
        "tiled": tiled_seeds(),
        "ldtk": [ldtk_seed(layout) for layout in ("Free", "LinearVertical")],
        "uvtt": [uvtt_seed(tile)],
        "aseprite": [aseprite_seed(bits) for bits in (8, 16, 32)],
        "krita": [krita_seed(*space) for space in (("RGBA", 4), ("GRAYA", 2), ("RGBA16", 8))],
        "photoshop": [photoshop_seed(compression, data) for compression, data in enumerate(channels)],
        "zipped": [zipped_seed(entries, compression) for entries in archives for compression in (0, 8)],
    }
    return {target: [data + b" " * spaces for data in files for spaces in range(7)] for target, files in seeds.items()}


def parts_seeds() -> list[bytes]:
    """A level's pages, with a record of a save or the end of a tile after them."""
    values = [["a", {"list": [{"color": [1, 2, 3, 4]}, {"class": [["b", {"point": [1, 2]}]]}, "null"]}]]
    start = {"id": "1", "name": "start", "layer": "l", "shape": "tile", "points": [[1, 2]], "properties": values}
    frame = {"milliseconds": 50, "pieces": [[0, 0, 8, 9, 0, 0, 2, 2]]}
    picture = {"size": [8, 9], "mask": [65535] * 16, "frames": [frame, frame]}
    props = [[7, [18, 1], 9.5, 0, 0, 0, "1"], [8, [40, 2], None, 1, 0, 0, None]]
    pages = [
        [9],
        [{**start, "tile": ["t", 0, 0]}],
        [[5, 0, 0, 0]],
        {"layers": ["l"], "pictures": [picture], "props": props},
    ]
    texts = b"".join(json.dumps(page).encode() + b"\0" for page in pages)
    return [
        texts + last for last in (struct.pack("<5q", 7, 18, 1, 8, 9), struct.pack("<IB", 60, 1), b"\5\2" + bytes(28))
    ]


def main() -> None:
    """Writes the files."""
    manifest = read("xyz/map.json")[0].replace(b"xyz", b"pmtiles")
    rect = {"x": 1, "y": 2, "w": 3, "h": 4}
    frame = {
        "frame": rect,
        "duration": 9,
        "anchor": rect,
        "vertices": [[0, 0], [3, 0], [0, 4]],
        "triangles": [[0, 1, 2]],
    }
    tags = {"frameTags": [{"name": "t", "from": 0, "to": 1, "direction": "pingpong"}]}
    rich_json = json.dumps({"frames": {"a": frame, "b": frame}, "animations": {"c": ["a"]}, "meta": tags}).encode()
    old = {
        "x": 1,
        "y": 1,
        "width": 2,
        "height": 3,
        "offsetX": 0.5,
        "offsetY": 1,
        "originalWidth": 9,
        "originalHeight": 9,
    }
    old_plist = plistlib.dumps(
        {"frames": {"a": {**old, "vertices": "0 0 2 0 0 3", "triangles": "0 1 2", "anchor": "{0,1}"}}}
    )
    plists = [old_plist, *read("atlas/*.plist")]
    starling = 'x="1" y="2" width="3" height="4" rotated="true" frameX="-1" frameY="0" frameWidth="9" frameHeight="9" pivotX="1"'
    seeds = {
        **slicer_seeds(),
        "picture": read("grid-*/0/0_0.*"),
        "png": [png_seed(level, channels) for level in (0, 1, 9) for channels in (3, 4)],
        "save": [(FIXTURES.parent / name).read_bytes()[44:-8] for name in ("v2/fog.save", "v3/solid.save")],
        "parts": parts_seeds(),
        "solid": [bytes([10, 10, 200, 90, 3, 3, 0, 40, 255, 9, 0, 0]) + b"\1\0\xff\0" * 256],
        "manifest": [*read("*/map.json"), *read("../v3/*/map.json")],
        "deep_zoom": [*read("*.dzi"), read("*.dzi")[0].split(b"<!--")[0]],
        "pmtiles": [archive(metadata, compression) for metadata in (b"{}", manifest) for compression in (1, 2)],
        "plist": [*plists, *(plistlib.dumps(plistlib.loads(text), fmt=plistlib.FMT_BINARY) for text in plists)],
        "json": [text[1:] for text in (rich_json, *read("atlas/*.json"))],
        "gdx": [*read("atlas/*.atlas"), b"p.png\nsize:9,9\na\nbounds:1,2,3,4\noffsets:1,1,7,6\nrotate:270\nindex:2\n"],
        "starling": [f' imagePath="p.png"><SubTexture name="a&amp;" {starling}/></TextureAtlas>'.encode()],
    }
    for target, files in seeds.items():
        (HERE / "corpus" / target).mkdir(parents=True, exist_ok=True)
        for index, data in enumerate(files):
            (HERE / "corpus" / target / f"seed-{index}").write_bytes(data)


if __name__ == "__main__":
    main()
