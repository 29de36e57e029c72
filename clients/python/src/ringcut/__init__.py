"""A client for the ringcut segmentation service: arrays or paths in, arrays out."""

from ._client import Client
from ._errors import JobFailed, Refused, RingcutError, RingcutWarning, Unreachable
from ._job import Job

__all__ = [
    "Client",
    "Job",
    "JobFailed",
    "Refused",
    "RingcutError",
    "RingcutWarning",
    "Unreachable",
]
