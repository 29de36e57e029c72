"""The entry point: submits jobs, and finds them again."""

import os
from collections.abc import Iterable, Iterator
from typing import Self, Unpack
from urllib.parse import quote

from ._connection import Connection
from ._form import File, Files
from ._job import Job, Templates, submit, template_fields
from ._options import EvaluateOptions, PropagateOptions, SampleOptions, SegmentOptions


class Client:
    """A ringcut service, by default at `$RINGCUT_URL` or on this machine, with `$RINGCUT_KEY`.

    Once the service has been reached, a lost connection or a full queue is tried again for
    `retry_for` seconds. A method that submits a job returns when the job has succeeded, or at
    once with `wait=False`.
    """

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        retry_for: float = 60,
        progress: bool = True,
    ) -> None:
        url = url or os.environ.get("RINGCUT_URL") or "http://localhost:8080"
        key = key or os.environ.get("RINGCUT_KEY")
        self._connection = Connection(url, key, retry_for, progress)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.http.close()

    def propagate(
        self,
        images: Files,
        template: "Templates | None" = None,
        template_slice: int | None = None,
        *,
        wait: bool = True,
        **options: Unpack[PropagateOptions],
    ) -> Job:
        """Carries labels through a stack.

        `template` labels image `template_slice`, or without it an unseen slice before the first.
        Give several as a dict by slice. With `model_from`, a job's id, none is needed.
        """
        fields = {"images": images, **template_fields(template, template_slice), **options}
        return submit(self._connection, "propagate", fields, wait)

    def segment(
        self,
        image: File,
        points: Iterable[Iterable[int]] = (),
        *,
        wait: bool = True,
        **options: Unpack[SegmentOptions],
    ) -> Job:
        """Labels one image from `(x, y, label)` clicks, where x is the column, or from none."""
        clicks = [{"x": x, "y": y, "label": label} for x, y, label in points]
        fields = {"image": image, "points": clicks, **options}
        return submit(self._connection, "segment", fields, wait)

    def sample(
        self,
        image: File | None = None,
        *,
        probability: File | None = None,
        template: File | None = None,
        scribbles: File | None = None,
        wait: bool = True,
        **options: Unpack[SampleOptions],
    ) -> Job:
        """Samples the shape of one object. In `scribbles`, 1 is the object and 2 the background."""
        evidence = {"image": image, "probability": probability}
        fields = {**evidence, "template": template, "scribbles": scribbles, **options}
        return submit(self._connection, "sample", fields, wait)

    def evaluate(
        self,
        labels: Files | Job,
        truth: Files,
        *,
        wait: bool = True,
        **options: Unpack[EvaluateOptions],
    ) -> Job:
        """Scores labels against the truth."""
        scored = {"job": labels.id} if isinstance(labels, Job) else {"labels": labels}
        return submit(self._connection, "evaluate", {**scored, "truth": truth, **options}, wait)

    def job(self, id: str) -> Job:
        return Job(self._connection, self._connection.json("GET", f"/v1/jobs/{quote(id, safe='')}"))

    def jobs(
        self, *, status: str | None = None, kind: str | None = None, metadata: str | None = None
    ) -> Iterator[Job]:
        """Newest first. `metadata` is `NAME:VALUE`."""
        query = {"status": status, "kind": kind, "metadata": metadata}
        while True:
            given = {name: value for name, value in query.items() if value is not None}
            page = self._connection.json("GET", "/v1/jobs", params=given)
            yield from (Job(self._connection, info) for info in page["jobs"])
            query["cursor"] = page["next_cursor"]
            if query["cursor"] is None:
                return
