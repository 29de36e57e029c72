"""Has outside tools judge the API: schemathesis, the Standard Webhooks library, and curl."""

import argparse
import base64
import json
import os
import subprocess
import sys
import tempfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from standardwebhooks.webhooks import Webhook

from harness import Process, Stack, shared_storage

# A generated file is no image, so refusing well-formed requests is right.
NOT_APPLICABLE = "positive_data_acceptance"


def check_spec(server: Process, root: Path, stack: Stack, examples: int) -> None:
    """First with ids that schemathesis invents, then with real jobs, so that results are judged."""
    command = [str(Path(sys.executable).with_name("schemathesis")), "--config-file=st.toml", "run"]
    command += [f"{server.url}/openapi.json", "--checks=all", f"--exclude-checks={NOT_APPLICABLE}"]
    command += [f"--max-examples={examples}", "--seed=1", "--suppress-health-check=all"]
    (root / "st.toml").write_text("")
    runs = [subprocess.run(command, cwd=root, check=False)]
    forms = stack.every_kind(server.run("propagate", stack.fields(2)))
    for kind in ("propagate", "sample", "evaluate", "segment"):
        job = server.run(kind, forms[kind])
        (root / "st.toml").write_text(f'[parameters]\n"path.id" = "{job["id"]}"\n"path.n" = 0\n')
        # The forms that start from a job need no file, so some of these become jobs.
        unwanted = "DELETE" if kind == "segment" else "DELETE|POST"
        of_a_job = [r"--include-path-regex=\{id\}", f"--exclude-method-regex={unwanted}"]
        runs.append(
            subprocess.run([*command, *of_a_job, "--phases=fuzzing"], cwd=root, check=False)
        )
    server.run("propagate", stack.fields(2))
    failed = json.loads(server.request("GET", "/v1/jobs?status=failed"))["jobs"]
    assert not [job["error"] for job in failed if job["error"]["status"] >= 500]
    for run in runs:
        run.check_returncode()


def check_webhook(binary: Path, root: Path, stack: Stack) -> None:
    secret, verified = "whsec_" + base64.b64encode(os.urandom(32)).decode(), []

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["content-length"]))
            verified.append(Webhook(secret).verify(body, dict(self.headers)))
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Receiver) as receiver:
        host, receiver.timeout = f"127.0.0.1:{receiver.server_port}", 120
        flags = [f"--webhook-host={host}", f"--webhook-secret={secret}"]
        with Process(binary, "serve", root / "webhook", *flags) as server:
            job = server.run("propagate", [*stack.fields(2), ("webhook", f"http://{host}/")])
            receiver.handle_request()
    assert [event["data"] for event in verified] == [job], verified


def check_demo(binary: Path, root: Path) -> None:
    """Runs the curl call that the demo prints, as it is printed."""
    with Process(binary, "serve", root / "Ada's demo", "--demo") as server:
        said = ""
        for line in server.process.stdout or ():
            if b"Ctrl-C" in line:
                break
            said += line.decode()
        call = said.split("another terminal:")[1]
        answer = subprocess.run(call, shell=True, check=True, capture_output=True).stdout
        assert server.succeeded(json.loads(answer))["slices"] == 8


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--examples", type=int, default=50, help="for each operation")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        stack = Stack(args.binary, root, 64, 48, 6)
        check_webhook(args.binary, root, stack)
        check_demo(args.binary, root)
        with Process(args.binary, "serve", root / "data", *shared_storage()) as server:
            check_spec(server, root, stack, args.examples)


if __name__ == "__main__":
    main()
