"""Kimi's login service on loopback: `oauth.py FOLDER` prints its port, then serves until killed.

A login gets the refresh token `first`. A refresh makes the file FOLDER/refreshing, and gets the
token `second` once FOLDER/go-on exists.
"""

import json
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

FOLDER = Path(sys.argv[1])
PAGE = "http://127.0.0.1/"
DEVICE = {"user_code": "A", "device_code": "B", "expires_in": 600, "interval": 1}
TOKEN = {"access_token": "a", "expires_in": 3600, "scope": "all", "token_type": "Bearer"}


class Handler(BaseHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass

    def answer(self, value: object) -> None:
        body = json.dumps(value).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self) -> None:
        self.answer({"data": [{"id": "mock", "context_length": 200_000}]})

    def do_POST(self) -> None:
        form = self.rfile.read(int(self.headers.get("content-length", 0)))
        if self.path.endswith("/device_authorization"):
            self.answer({**DEVICE, "verification_uri": PAGE, "verification_uri_complete": PAGE})
        elif not self.path.endswith("/token"):
            self.send_error(400)
        elif b"grant_type=refresh_token" in form:
            (FOLDER / "refreshing").touch()
            while not (FOLDER / "go-on").exists():
                time.sleep(0.01)
            self.answer({**TOKEN, "refresh_token": "second"})
        else:
            self.answer({**TOKEN, "refresh_token": "first"})


server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
