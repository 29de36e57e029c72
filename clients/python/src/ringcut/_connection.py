"""Requests that are tried again while the service restarts or is busy."""

import time
import uuid
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import httpx

from ._errors import Refused, RingcutError, Unreachable
from ._form import Form

Answer = TypeVar("Answer")

_PASSING = {429, 502, 503, 504}
_LONGEST_PAUSE = 5.0


def _json(response: httpx.Response) -> Any:
    return response.json() if response.read() else None


class Connection:
    def __init__(self, url: str, key: str | None, retry_for: float, progress: bool) -> None:
        if not url.startswith(("http://", "https://")):
            raise ValueError(f"the service's URL starts with http:// or https://, unlike {url!r}")
        headers = {"Authorization": f"Bearer {key.strip()}"} if key else {}
        timeout = httpx.Timeout(600, connect=10)
        self.http = httpx.Client(base_url=url, headers=headers, timeout=timeout)
        self.progress = progress
        self._retry_for = retry_for
        self._has_connected = False

    def json(self, method: str, path: str, **options: Any) -> Any:
        return self.request(method, path, _json, **options)

    def submit(self, route: str, fields: Mapping[str, object], wait: int) -> Any:
        """All tries share an idempotency key, so together they make one job."""
        form = Form(fields)
        headers = form.headers | {"Idempotency-Key": uuid.uuid4().hex, "Prefer": f"wait={wait}"}
        return self.json("POST", f"/v1/jobs/{route}", content=form, headers=headers)

    def request(
        self, method: str, path: str, read: Callable[[httpx.Response], Answer], **options: Any
    ) -> Answer:
        """`read` is called again if the answer breaks off."""
        deadline, pause = None, 0.1
        error: RingcutError
        while True:
            try:
                with self.http.stream(method, path, **options) as response:
                    self._has_connected = True
                    if response.is_success:
                        return read(response)
                    error = _refusal(response)
                if response.status_code not in _PASSING:
                    raise error
                asked = response.headers.get("Retry-After", "")
                pause = float(asked) if asked.isdigit() else pause
            except httpx.TransportError as cause:
                detail = f"ringcut at {self.http.base_url} does not answer: {cause}"
                error = Unreachable(detail, "unreachable")
                # A service that has never been reached is more likely misnamed than restarting.
                self._has_connected |= not isinstance(
                    cause, httpx.ConnectError | httpx.ConnectTimeout
                )
                if not self._has_connected:
                    raise error from None
            deadline = deadline or time.monotonic() + self._retry_for
            if time.monotonic() + pause > deadline:
                raise error
            time.sleep(pause)
            pause = min(2 * pause + 0.1, _LONGEST_PAUSE)


def _refusal(response: httpx.Response) -> Refused:
    if response.headers.get("Content-Type") != "application/problem+json":
        detail = f"{response.url} answered with HTTP status {response.status_code}."
        return Refused(detail, "http_error")
    problem = _json(response)
    return Refused(problem["detail"], problem["code"], problem.get("field"), problem.get("file"))
