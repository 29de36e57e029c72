"""Starts a real Label Studio on loopback, with everything that would call out turned off."""

import json
import os
import secrets
import subprocess
import time
import urllib.error
import urllib.request
from pathlib import Path
from typing import Any, Self

from harness import Refused, free_port, multipart

QUIET = {
    "COLLECT_ANALYTICS": "false",
    "LATEST_VERSION_CHECK": "false",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
    "FEATURE_FLAGS_OFFLINE": "true",
}
# By default it refuses a backend, and the webhook that it makes for one, on its own machine.
LOOPBACK = {"ML_BLOCK_LOCAL_IP": "false", "SSRF_PROTECTION_ENABLED": "false"}


class Studio:
    def __init__(self, program: Path, directory: Path) -> None:
        port, self.token = free_port(), secrets.token_hex(20)
        self.url = f"http://127.0.0.1:{port}"
        self.log = directory / "label-studio.log"
        flags = ["--no-browser", "--internal-host=127.0.0.1", f"--port={port}"]
        flags += ["--username=test@example.com", f"--password={secrets.token_hex(8)}"]
        flags += [f"--user-token={self.token}", "--enable-legacy-api-token"]
        home = {"LABEL_STUDIO_BASE_DATA_DIR": str(directory), "XDG_CONFIG_HOME": str(directory)}
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [program, "start", *flags],
                env=os.environ | QUIET | LOOPBACK | home,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        if failure:
            print("The end of Label Studio's log:", self.log.read_text()[-4000:], sep="\n")

    def wait_until_up(self) -> None:
        while True:
            assert self.process.poll() is None, "Label Studio did not start"
            try:
                self.call("GET", "/health")
                return
            except urllib.error.URLError:
                time.sleep(0.5)

    def call(self, method: str, path: str, body: object = None) -> Any:
        """A path as the body is uploaded, and anything else is sent as JSON."""
        media_type, content = "application/json", None
        if isinstance(body, Path):
            media_type, content = multipart([("file", body)])
        elif body is not None:
            content = json.dumps(body).encode()
        headers = {"Authorization": f"Token {self.token}", "Content-Type": media_type}
        request = urllib.request.Request(self.url + path, content, headers, method=method)
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with direct.open(request, timeout=300) as reply:
                return json.loads(reply.read() or "null")
        except urllib.error.HTTPError as error:
            raise Refused(error.code, error.read()) from None
