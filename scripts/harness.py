"""Starts ringcut processes on loopback and talks to them, with the standard library alone."""

import hashlib
import http.client
import json
import os
import socket
import subprocess
import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

Job = dict[str, Any]
Field = tuple[str, str | Path]


class Refused(Exception):
    def __init__(self, status: int, body: bytes) -> None:
        super().__init__(f"{status} {body[:300]!r}")
        self.status, self.body = status, body


def timed(work: Callable[[], object]) -> float:
    """The seconds that one call takes."""
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def accepted(connection: http.client.HTTPConnection) -> http.client.HTTPResponse:
    """The reply to the last request, unread, unless it is a refusal."""
    reply = connection.getresponse()
    if reply.status >= 400:
        raise Refused(reply.status, reply.read())
    return reply


def shared_storage() -> list[str]:
    """The flags for the back ends that `with-backends` started, or none."""
    if "RINGCUT_TEST_DATABASE" not in os.environ:
        return []
    database, blobs = os.environ["RINGCUT_TEST_DATABASE"], os.environ["RINGCUT_TEST_BLOBS"]
    return ["--database", database, "--blobs", blobs]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def multipart(fields: Sequence[Field]) -> tuple[str, bytes]:
    """The media type and the body of a form."""
    boundary, parts = uuid.uuid4().hex, []
    for name, value in fields:
        head = f'--{boundary}\r\nContent-Disposition: form-data; name="{name}"'
        if isinstance(value, Path):
            parts += [f'{head}; filename="{value.name}"\r\n\r\n'.encode(), value.read_bytes()]
        else:
            parts += [f"{head}\r\n\r\n{value}".encode()]
        parts += [b"\r\n"]
    body = b"".join([*parts, f"--{boundary}--\r\n".encode()])
    return f"multipart/form-data; boundary={boundary}", body


class Process:
    """A `serve` or `worker` process that keeps its port across restarts."""

    def __init__(
        self, binary: Path, command: str, data_dir: Path, *flags: str, under: Sequence[str] = ()
    ) -> None:
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.command = [*under, str(binary), command, f"--listen=127.0.0.1:{self.port}"]
        self.command += [f"--data-dir={data_dir}", "--log=error", *flags]
        self.start()

    def start(self) -> None:
        self.process = subprocess.Popen(self.command, stdout=subprocess.PIPE)
        assert self.process.stdout and self.process.stdout.readline(), "it did not start"

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def megabytes(self, field: str = "VmRSS") -> float:
        """From /proc, so on Linux only. `VmHWM` is the peak."""
        lines = Path(f"/proc/{self.process.pid}/status").read_text().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith(field)) * 1024 / 1e6

    def request(
        self,
        method: str,
        path: str,
        body: bytes | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> bytes:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=600)
        try:
            connection.request(method, path, body, dict(headers or {}))
            return accepted(connection).read()
        finally:
            connection.close()

    def submit(self, kind: str, fields: Sequence[Field], **headers: str) -> Job:
        media_type, body = multipart(fields)
        sent = {name.replace("_", "-"): value for name, value in headers.items()}
        sent["content-type"] = media_type
        job: Job = json.loads(self.request("POST", f"/v1/jobs/{kind}", body, sent))
        return job

    def succeeded(self, job: Job) -> Job:
        while job["status"] in ("queued", "running"):
            job = json.loads(self.request("GET", job["links"]["self"], None, {"prefer": "wait=30"}))
        assert job["status"] == "succeeded", job["error"]
        return job

    def run(self, kind: str, fields: Sequence[Field]) -> Job:
        return self.succeeded(self.submit(kind, fields, prefer="wait=30"))

    def digest(self, job: Job) -> str:
        """Of all that a propagate job found."""
        paths = (job["links"][name] for name in ("labels.npy", "slices.json", "events.json"))
        return hashlib.sha256(b"".join(self.request("GET", path) for path in paths)).hexdigest()


class Stack:
    """Generated slices and their truth, as files."""

    def __init__(self, binary: Path, root: Path, width: int, height: int, slices: int) -> None:
        directory = root / f"{width}x{height}x{slices}"
        size = [f"--width={width}", f"--height={height}", f"--slices={slices}"]
        subprocess.run([binary, "synth", "-o", directory, *size], check=True, capture_output=True)
        self.images = sorted((directory / "images").iterdir())
        self.truths = sorted((directory / "truth").iterdir())

    def fields(self, slices: int, first: int = 0) -> list[Field]:
        """A propagate job. Past its end the stack runs backward, so that it has any length."""
        there_and_back = self.images + self.images[::-1]
        images = (there_and_back[n % len(there_and_back)] for n in range(first, first + slices))
        template: list[Field] = [("template", self.truths[first]), ("template_slice", "0")]
        return [*template, ("order", "upload"), *(("images", path) for path in images)]

    def every_kind(self, parent: Job) -> dict[str, list[Field]]:
        """By route, a job of each kind. `parent` has labels for these slices."""
        image: Field = ("image", self.images[0])
        points = [{"x": 5, "y": 5, "label": 1}, {"x": 40, "y": 30, "label": 2}]
        edits = [{"kind": "add", "x": 20, "y": 20}]
        return {
            "stack": [("images", self.images[0])],
            "propagate": [*self.fields(3), ("uncertainty", "true")],
            "segment": [image, ("points", json.dumps(points))],
            f"{parent['id']}/edit": [("slice", "0"), ("edits", json.dumps(edits))],
            "sample": [image, ("max_seconds", "0.2")],
            "evaluate": [("job", parent["id"]), ("truth", self.truths[1]), ("truth_slice", "1")],
        }
