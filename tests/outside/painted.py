"""The tutorial's painting."""

import io
import zipfile

import numpy as np
from PIL import Image

SIZE = (1200, 900)
FEET = (300, 450)


def save_level(path, wall_x=500):
    """The ground's red is its x modulo 251. The hero is white, and a green tree stands before the place where the wall stops it."""
    columns = np.tile(np.arange(SIZE[0]) % 251, (SIZE[1], 1))
    ground = Image.fromarray(np.dstack([columns, columns * 0, columns * 0 + 90]).astype(np.uint8))
    layers = {
        "hero": (Image.new("RGBA", (20, 40), "white"), FEET[0] - 10, FEET[1] - 40),
        "walls": (Image.new("RGBA", (20, SIZE[1]), "blue"), wall_x, 0),
        "trees": (Image.new("RGBA", (10, 80), "lime"), 492, 390),
        "ground": (ground, 0, 0),
    }
    path.parent.mkdir(exist_ok=True)
    stack = ""
    with zipfile.ZipFile(path, "w") as file:
        file.writestr("mimetype", "image/openraster")
        for name, (picture, x, y) in layers.items():
            picture.save(png := io.BytesIO(), "png")
            file.writestr(f"data/{name}.png", png.getvalue())
            visibility = "hidden" if name == "walls" else "visible"
            stack += f'<layer name="{name}" src="data/{name}.png" x="{x}" y="{y}" visibility="{visibility}"/>'
        file.writestr("stack.xml", f'<image w="{SIZE[0]}" h="{SIZE[1]}"><stack>{stack}</stack></image>')
