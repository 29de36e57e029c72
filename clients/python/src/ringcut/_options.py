"""The optional fields of each kind of job. The service's /docs explains them."""

from collections.abc import Mapping, Sequence
from typing import Literal, TypeAlias, TypedDict

Boundary: TypeAlias = Literal["auto", "bright", "dark", "step", "probability"]
Order: TypeAlias = Literal["auto", "upload", "name", "reverse"]
Crop: TypeAlias = tuple[int, int, int, int] | str


class Tracking(TypedDict, total=False):
    metadata: Mapping[str, str]
    webhook: str


class Reading(Tracking, total=False):
    order: Order
    channel: int
    time: int
    planes: Literal["slices", "color"]
    crop: Crop
    spacing: float | Sequence[float] | str


class ReviseOptions(Tracking, total=False):
    template_kind: str


class PropagateOptions(Reading, ReviseOptions, total=False):
    topology: Literal["adaptive", "strict"]
    boundary: Boundary
    max_shift: int
    background: Literal["auto", "none"] | int
    unlabeled: int
    motion: Literal["auto", "smooth", "stereo"]
    model_from: str
    uncertainty: bool


class SegmentOptions(Reading, total=False):
    start: Literal["watershed", "voronoi"]
    boundary: Boundary


class SampleOptions(Reading, total=False):
    topology: Literal["free", "preserve", "genus", "components"]
    smoothness: float
    neighbors: Literal[4, 8]
    tolerance: float
    max_seconds: float
    seed: int


class EvaluateOptions(Tracking, total=False):
    tolerance: float
    background: Literal["auto", "none"] | int
    truth_slice: Sequence[int]
    truth_kind: str
    labels_kind: str
    order: Order
    crop: Crop
