"""Runs the real service. RINGCUT_BINARY names its binary."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import ringcut

BINARY = os.environ.get("RINGCUT_BINARY", Path(__file__).parents[3] / "target/debug/ringcut")


class Service:
    def __init__(self, directory, *flags):
        self.command = [BINARY, "serve", f"--data-dir={directory}", "--log=error", *flags]
        self.url = "http://127.0.0.1:0"
        self.start()

    def start(self):
        listen = f"--listen={self.url.removeprefix('http://')}"
        self.process = subprocess.Popen([*self.command, listen], stdout=subprocess.PIPE, text=True)
        self.url = self.process.stdout.readline().split()[-1]

    def kill(self):
        self.process.kill()
        self.process.communicate()


@pytest.fixture
def service(tmp_path):
    service = Service(tmp_path / "data", "--api-key=key-of-the-tests")
    yield service
    service.kill()


@pytest.fixture
def client(service):
    with ringcut.Client(service.url, "key-of-the-tests") as client:
        yield client


@pytest.fixture(scope="session")
def stack(tmp_path_factory):
    directory = tmp_path_factory.mktemp("work") / "stack"
    size = ["--width=160", "--height=120", "--slices=12"]
    subprocess.run([BINARY, "synth", "-o", directory, *size], check=True)
    return directory


@pytest.fixture(scope="session")
def images(stack):
    return np.stack([Image.open(path) for path in sorted(stack.glob("images/*"))])


@pytest.fixture(scope="session")
def truth(stack):
    return np.stack([Image.open(path) for path in sorted(stack.glob("truth/*"))])
