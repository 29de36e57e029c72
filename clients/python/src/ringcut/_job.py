"""A job, and what can be had from it."""

import io
import os
import time
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self, TypeAlias, Unpack

import httpx
import numpy as np
from numpy.typing import NDArray
from tqdm.auto import tqdm

from ._connection import Connection
from ._errors import JobFailed, RingcutWarning
from ._form import File, Files
from ._options import ReviseOptions, Tracking

Templates: TypeAlias = "File | Job | Mapping[int, File | Job]"


class Job:
    """`info` is the job as the service last described it."""

    def __init__(self, connection: Connection, info: dict[str, Any]) -> None:
        self._connection = connection
        self.info = info
        self.id: str = info["id"]
        self._path = f"/v1/jobs/{self.id}"

    def __repr__(self) -> str:
        return f"<ringcut {self.info['kind']} job {self.id}, {self.status}>"

    @property
    def status(self) -> str:
        """`queued`, `running`, `succeeded`, `failed` or `canceled`, as of the last call."""
        return str(self.info["status"])

    @property
    def result(self) -> dict[str, Any]:
        """A summary of what the job found. Empty until it has succeeded."""
        return dict(self.info["result"] or {})

    def refresh(self) -> Self:
        self.info = self._connection.json("GET", self._path)
        return self

    def wait(self, timeout: float | None = None) -> Self:
        """Returns once the job has succeeded. After a `TimeoutError`, the job goes on."""
        started = time.monotonic()
        is_hidden = not self._connection.progress or self.info["finished_at"] is not None
        with tqdm(desc=self.info["kind"], leave=False, disable=is_hidden or None) as bar:
            while self.info["finished_at"] is None:
                bar.total = self.info["progress"]["total"]
                bar.update(self.info["progress"]["done"] - bar.n)
                if timeout is not None and time.monotonic() - started >= timeout:
                    raise TimeoutError(f"Job {self.id} is still {self.status} after {timeout} s.")
                self.info = self._connection.json("GET", self._path, headers={"Prefer": "wait=1"})
        if self.status != "succeeded":
            error = self.info["error"] or {"detail": "The job was canceled.", "code": "canceled"}
            raise JobFailed(error["detail"], error["code"], error.get("field"), error.get("file"))
        for warning in self.info["warnings"]:
            warnings.warn(warning, RingcutWarning, stacklevel=2)
        return self

    def cancel(self) -> Self:
        """The slices that were final stay."""
        self.info = self._connection.json("POST", f"{self._path}/cancel")
        return self

    def delete(self) -> None:
        self._connection.json("DELETE", self._path)

    def labels(self, slice: int | None = None) -> NDArray[np.uint32]:
        """One slice, or the whole stack. A job that segmented or edited one slice gives that."""
        if slice is None and self.info["kind"] in ("segment", "edit"):
            slice = 0
        name = "labels.npy" if slice is None else f"slices/{slice}/labels.npy"
        return self.array(name).astype(np.uint32, copy=False)

    def confidence(self, slice: int) -> NDArray[np.float32]:
        """With `uncertainty=True`: the probability that each pixel's label is right."""
        return self.array(f"slices/{slice}/confidence.npy")

    def marginal(self) -> NDArray[np.float32]:
        """Of a sample job: P(foreground) of each pixel."""
        return self.array("marginal.npy")

    def array(self, name: str) -> NDArray[Any]:
        """Any `.npy` result. `info["links"]` lists the names of all results."""

        def read(response: httpx.Response) -> NDArray[Any]:
            content = io.BytesIO()
            content.writelines(response.iter_bytes())
            content.seek(0)
            return np.asarray(np.load(content, allow_pickle=False))

        return self._connection.request("GET", f"{self._path}/{name}", read)

    def json(self, name: str) -> Any:
        """Any `.json` result, such as `events.json`."""
        return self._connection.json("GET", f"{self._path}/{name}")

    def save(self, name: str, path: str | os.PathLike[str] | None = None) -> Path:
        """Writes a result, such as `labels.tif`, whole or not at all. By default under its name."""
        target = Path(path or Path(name).name)
        target = target / Path(name).name if target.is_dir() else target
        partial = target.with_name(f"{target.name}.partial")

        def write(response: httpx.Response) -> None:
            with partial.open("wb") as file:
                file.writelines(response.iter_bytes())

        try:
            self._connection.request("GET", f"{self._path}/{name}", write)
            return partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)

    def edit(
        self, *edits: Mapping[str, object], slice: int | None = None, **options: Unpack[Tracking]
    ) -> "Job":
        """A new job of one slice, after edits such as `{"kind": "add", "x": 10, "y": 20}`."""
        fields = {"edits": edits, "slice": slice, **options}
        return submit(self._connection, f"{self.id}/edit", fields, wait=True)

    def revise(
        self,
        template: "Templates | None" = None,
        template_slice: int | None = None,
        *,
        images: Files | None = None,
        wait: bool = True,
        **options: Unpack[ReviseOptions],
    ) -> "Job":
        """A new propagate job with corrected templates or more images.

        A job that edited one of this job's slices needs no `template_slice`.
        """
        if isinstance(template, Job) and template_slice is None:
            template_slice = template.info["input"].get("source", {}).get("slice")
        fields = {"images": images, **template_fields(template, template_slice), **options}
        return submit(self._connection, f"{self.id}/revise", fields, wait)


def submit(connection: Connection, route: str, fields: Mapping[str, object], wait: bool) -> Job:
    job = Job(connection, connection.submit(route, fields, wait=int(wait)))
    try:
        return job.wait() if wait else job
    except KeyboardInterrupt:
        # The caller never got the job, so nobody else would stop it.
        job.cancel()
        raise


def template_fields(template: "Templates | None", slice: int | None) -> dict[str, Sequence[object]]:
    """The service pairs slices with the uploads first, and then with the jobs."""
    if template is None:
        return {}
    if isinstance(template, Mapping) and slice is not None:
        raise TypeError("a dict of templates names its own slices; leave out `template_slice`")
    pairs = list(template.items()) if isinstance(template, Mapping) else [(slice, template)]
    files = [(n, given) for n, given in pairs if not isinstance(given, Job)]
    jobs = [(n, given.id) for n, given in pairs if isinstance(given, Job)]
    return {
        "template": [file for _, file in files],
        "template_from": [id for _, id in jobs],
        "template_slice": [n for n, _ in [*files, *jobs] if n is not None],
    }
