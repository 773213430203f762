"""A web server on loopback whose connections share one slow link."""

import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Self

PACKET = 1460


class SlowServer(ThreadingHTTPServer):
    """Serves a folder for the length of a `with` block."""

    request_queue_size = 128

    def __init__(self, root: Path, bits_per_second: int, round_trip: float) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.root = root
        self.bits_per_second = bits_per_second
        self.round_trip = round_trip
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.lock = threading.Lock()
        self.busy_until = 0.0

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def carry(self, length: int) -> None:
        """Waits until the link has carried one more packet, after those that came before it."""
        with self.lock:
            self.busy_until = max(self.busy_until, time.monotonic()) + 8 * length / self.bits_per_second
            due = self.busy_until
        time.sleep(max(0.0, due - time.monotonic()))


class Handler(BaseHTTPRequestHandler):
    """One connection."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: SlowServer

    def do_GET(self) -> None:
        """Sends a file, packet by packet."""
        time.sleep(self.server.round_trip)
        path = self.server.root / self.path.split("?")[0].lstrip("/")
        if not path.is_file():
            self.send_error(404)
            return
        body = path.read_bytes()
        answer = f"HTTP/1.1 200 OK\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body
        try:
            for start in range(0, len(answer), PACKET):
                packet = answer[start : start + PACKET]
                self.server.carry(len(packet))
                self.wfile.write(packet)
        except ConnectionError:
            self.close_connection = True

    def log_message(self, format: str, *args: object) -> None:
        """Keeps the benchmark's output clean."""
