"""Runs jobs while processes are killed at random, and compares them with an undisturbed run.

Alone it tests one server on SQLite. Under `with-backends` it tests two servers and two workers on
PostgreSQL and S3, and crashes PostgreSQL half way.
"""

import argparse
import http.client
import json
import os
import random
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import cycle, islice
from pathlib import Path
from typing import TypeVar

from harness import Field, Job, Process, Refused, Stack, shared_storage

T = TypeVar("T")
CLIENTS = 8


def insist(servers: Sequence[Process], call: Callable[[Process], T]) -> T:
    """Retries blindly, as lab automation does. A lost job is a 404, which is not retried."""
    deadline = time.monotonic() + 600
    while time.monotonic() < deadline:
        try:
            return call(random.choice(servers))
        except Refused as refusal:
            if refusal.status not in (429, 503):
                raise
        except (OSError, http.client.HTTPException):
            pass
        time.sleep(0.05)
    raise TimeoutError


def see_through(servers: Sequence[Process], number: int, fields: list[Field]) -> Job:
    key = f"job-{number}"
    job = insist(servers, lambda server: server.submit("propagate", fields, idempotency_key=key))
    return insist(servers, lambda server: server.succeeded(job))


def count_jobs(server: Process) -> int:
    count, query = 0, ""
    while True:
        page = json.loads(server.request("GET", f"/v1/jobs?limit=200{query}"))
        count += len(page["jobs"])
        if not page["next_cursor"]:
            return count
        query = f"&cursor={page['next_cursor']}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--jobs", type=int, default=1000)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    chance, shared = random.Random(args.seed), shared_storage()

    with ExitStack() as exits:
        root = Path(exits.enter_context(tempfile.TemporaryDirectory()))
        stack = Stack(args.binary, root, 160, 120, 100)
        # Most are short. A few are long enough to be killed after saving some slices.
        distinct = [
            [
                *stack.fields(150 if first % 40 == 1 else chance.randint(2, 16), first),
                ("topology", chance.choice(["adaptive", "strict"])),
            ]
            for first in range(min(args.jobs, 100))
        ]
        with Process(args.binary, "serve", root / "calm") as calm, ThreadPoolExecutor(2) as pool:
            digests = list(
                pool.map(lambda form: calm.digest(calm.run("propagate", form)), distinct)
            )
        forms, expected = islice(cycle(distinct), args.jobs), islice(cycle(digests), args.jobs)

        def start(command: str, *flags: str) -> Process:
            return exits.enter_context(Process(args.binary, command, root / "data", *flags))

        if shared:
            servers = [start("serve", "--workers=0", *shared) for _ in range(2)]
            processes = servers + [start("worker", "--lease=2s", *shared) for _ in range(2)]
        else:
            processes = servers = [start("serve")]

        clients = ThreadPoolExecutor(CLIENTS)
        exits.callback(clients.shutdown, cancel_futures=True)
        futures = [clients.submit(see_through, servers, *form) for form in enumerate(forms)]
        for kill in range(args.kills):
            while sum(future.done() for future in futures) < kill * args.jobs // args.kills:
                time.sleep(0.01)
            time.sleep(chance.uniform(0, 0.1))
            victim = chance.choice(processes)
            victim.kill()
            victim.start()
            if shared and kill == args.kills // 2:
                subprocess.run(os.environ["RESTART_POSTGRES"], shell=True, check=True)

        jobs = [future.result() for future in futures]
        same = sum(servers[0].digest(job) == one for job, one in zip(jobs, expected, strict=True))
        stored = count_jobs(servers[0])
    restarted = sum(job["attempts"] > 1 for job in jobs)
    resumed = sum(job["result"]["reused"] > 0 for job in jobs)
    print(
        f"{'PostgreSQL and S3' if shared else 'SQLite'}: {args.jobs} jobs, {args.kills} kills; "
        f"{stored} stored, {same} identical; {restarted} started again, {resumed} of them mid-stack"
    )
    assert same == stored == args.jobs


if __name__ == "__main__":
    main()
