"""A static host with ranges, and the ways in which real ones fall short, chosen by a path's first part."""

import base64
import collections
import io
import re
import time
from pathlib import Path

from helpers import Pages, pixels
from PIL import Image

asked = collections.Counter()


class Host(Pages):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        _, first, rest = (self.path + "/").split("/", 2)
        manner = first if first in ("cached", "cors", "whole", "slow", "flaky", "holed", "private") else None
        path = Path(self.translate_path(f"/{rest[:-1]}" if manner else self.path))
        asked[self.server, self.path] += 1
        if manner == "slow" and "/0/" in rest:
            time.sleep(3)
        if manner == "flaky" and asked[self.server, self.path] == 1:
            return self.answer(503)
        if manner == "private" and self.headers["Authorization"] != "secret":
            return self.answer(401)
        headers = {"Access-Control-Allow-Origin": "*"} if manner == "cors" else {}
        if manner == "cached":
            headers["Cache-Control"] = "max-age=3600"
        if not path.is_file() or (manner == "holed" and path.name.startswith("3_2.")):
            return self.answer(404, headers=headers)
        headers["Content-Type"] = self.guess_type(path)
        span = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers["Range"] or "")
        if not span or manner == "whole":
            return self.answer(200, path.read_bytes(), headers)
        start, last = map(int, span.groups())
        with path.open("rb") as file:
            file.seek(start)
            body = file.read(last + 1 - start)
        headers["Content-Range"] = f"bytes {start}-{start + len(body) - 1}/{path.stat().st_size}"
        return self.answer(206, body, headers)

    def answer(self, status, body=b"", headers=None):
        try:
            self.send_response(status)
            for name, value in {**(headers or {}), "Content-Length": len(body)}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)
        except ConnectionError:
            self.close_connection = True

    def log_message(self, *_):
        pass


def picture(url, path):
    """A data URL's pixels, which are also kept as a file."""
    image = Image.open(io.BytesIO(base64.b64decode(url.split(",")[1])))
    image.save(path, compress_level=1)
    return pixels(image)
