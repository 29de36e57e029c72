"""Measures the service under load, on Linux. Under `with-backends` it uses PostgreSQL and S3."""

import argparse
import asyncio
import json
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import Field, Job, Process, Stack, shared_storage, timed

MakeStack = Callable[[int, int, int], Stack]


def milliseconds(seconds: list[float]) -> str:
    median, p99 = statistics.median(seconds), statistics.quantiles(seconds, n=100)[98]
    return f"median {1000 * median:.1f} ms, p99 {1000 * min(p99, max(seconds)):.1f} ms"


def occupy(server: Process, make_stack: MakeStack) -> list[Job]:
    """Gives both workers a stack of 2,000 slices."""
    fields = make_stack(400, 300, 10).fields(2000)
    return [server.submit("propagate", fields) for _ in range(2)]


async def poll(port: int, path: str, rate: int, seconds: int) -> list[float]:
    """Each poll is timed from when it was due, so a slow answer cannot hide the ones behind it."""
    connections, start = 50, time.perf_counter() + 0.5
    request = f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()

    async def client(first: int) -> list[float]:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        latencies = []
        for number in range(first, rate * seconds, connections):
            due = start + number / rate
            await asyncio.sleep(due - time.perf_counter())
            writer.write(request)
            head = await reader.readuntil(b"\r\n\r\n")
            assert head.startswith(b"HTTP/1.1 200"), head
            await reader.readexactly(int(head.split(b"content-length: ")[1].split(b"\r")[0]))
            latencies.append(time.perf_counter() - due)
        writer.close()
        return latencies

    each = await asyncio.gather(*map(client, range(connections)))
    return [latency for latencies in each for latency in latencies]


def polls(server: Process, make_stack: MakeStack) -> str:
    """Status polls at 1,000 a second, while the workers are busy."""
    small = make_stack(400, 300, 9).fields(100)
    jobs = occupy(server, make_stack)
    for _ in range(20):
        server.submit("propagate", small)
    latencies = asyncio.run(poll(server.port, jobs[0]["links"]["self"], 1000, 15))
    running = json.loads(server.request("GET", "/v1/jobs?status=running"))["jobs"]
    return f"{len(latencies)} polls beside {len(running)} running jobs: {milliseconds(latencies)}"


def click(server: Process, make_stack: MakeStack) -> str:
    """One slice of 750 x 525, alone and while the workers are busy; then a cancellation."""
    fields = make_stack(750, 525, 2).fields(2)

    def round_trip() -> float:
        return statistics.median(timed(lambda: server.run("propagate", fields)) for _ in range(9))

    alone, jobs, beside = round_trip(), occupy(server, make_stack), round_trip()

    def cancel() -> None:
        server.request("POST", jobs[0]["links"]["self"] + "/cancel")
        while b'status="interrupted"' not in server.request("GET", "/metrics"):
            time.sleep(0.005)

    return (
        f"a small job takes {1000 * alone:.0f} ms alone and {1000 * beside:.0f} ms beside two long "
        f"ones; a canceled job stops in {1000 * timed(cancel):.0f} ms"
    )


def tiny(server: Process, make_stack: MakeStack) -> str:
    """The round trip of a job that is all overhead."""
    fields = [*make_stack(16, 16, 2).fields(2), ("topology", "strict")]

    def round_trip() -> None:
        job = server.run("propagate", fields)
        server.request("GET", job["links"]["slices/{n}/labels.png"].format(n=1))

    return f"submit, wait and download: {milliseconds([timed(round_trip) for _ in range(500)])}"


def jobs(server: Process, make_stack: MakeStack) -> str:
    """Memory over 10,000 jobs. One in 50 learns its boundaries, and the rest are quick."""
    stack, sizes = make_stack(64, 48, 3), []
    quick: list[Field] = [("template", stack.truths[0]), ("images", stack.images[1])]

    def one(number: int) -> None:
        fields = quick if number % 50 else stack.fields(3)
        server.request("GET", server.run("propagate", fields)["links"]["labels.npy"])

    with ThreadPoolExecutor(4) as clients:
        for _ in range(10):
            list(clients.map(one, range(1000)))
            sizes.append(f"{server.megabytes():.0f}")
    return f"resident MB after each 1,000 jobs: {', '.join(sizes)}"


def slices(server: Process, make_stack: MakeStack) -> str:
    """Time and peak memory as a stack of 400 x 300 grows."""
    stack, figures = make_stack(400, 300, 20), []
    for count in (20, 200, 2000):
        started = time.perf_counter()
        server.run("propagate", stack.fields(count))
        each, peak = (time.perf_counter() - started) / count, server.megabytes("VmHWM")
        figures.append(f"{count} slices {1000 * each:.1f} ms each, peak {peak:.0f} MB")
    return "; ".join(figures)


def main() -> None:
    checks = {check.__name__: check for check in (polls, click, tiny, jobs, slices)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("check", choices=checks)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        with Process(
            args.binary, "serve", root / "data", "--workers=2", *shared_storage()
        ) as server:
            print(checks[args.check](server, lambda *size: Stack(args.binary, root, *size)))


if __name__ == "__main__":
    main()
