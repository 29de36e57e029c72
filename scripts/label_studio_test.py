"""Drives the Label Studio backend through a real Label Studio, by the calls that its page makes."""

import argparse
import json
import select
import socket
import tempfile
from pathlib import Path
from typing import Any

from harness import Process, Stack
from studio import Studio

WIDTH, HEIGHT, SLICES = 320, 240, 5
KEY = "key-for-label-studio"
CONFIG = """<View>
  <Image name="slice" value="$image" zoom="true"/>
  <PolygonLabels name="segments" toName="slice">
    <Label value="Grain"/>
    <Label value="Pore"/>
  </PolygonLabels>
  <KeyPointLabels name="clicks" toName="slice" smart="true" smartOnly="true">
    <Label value="Grain"/>
    <Label value="Pore"/>
  </KeyPointLabels>
</View>"""

Region = dict[str, Any]


class Project:
    """A project with the stack as its tasks, and `backend` as its model."""

    def __init__(self, studio: Studio, backend: Process, stack: Stack) -> None:
        self.call = studio.call
        self.id = self.call("POST", "/api/projects/", {"title": "Grains", "label_config": CONFIG})[
            "id"
        ]
        for image in stack.images:
            self.call("POST", f"/api/projects/{self.id}/import", image)
        login = {"auth_method": "BASIC_AUTH", "basic_auth_user": "ringcut", "basic_auth_pass": KEY}
        model = {"project": self.id, "title": "ringcut", "url": f"{backend.url}/label-studio"}
        self.model = self.call("POST", "/api/ml/", {**model, **login, "is_interactive": True})["id"]
        assert self.call("GET", f"/api/ml/{self.model}")["state"] == "CO", "not connected"

    def tasks(self) -> list[int]:
        listed = self.call("GET", f"/api/tasks/?project={self.id}&review=true")
        return sorted(task["id"] for task in listed["tasks"])

    def click(self, task: int, places: list[tuple[float, float]]) -> dict[str, Any]:
        values = [{"x": x, "y": y, "keypointlabels": ["Pore"]} for x, y in places]
        clicks = [{"type": "keypointlabels", "value": value} for value in values]
        body = {"task": task, "context": {"result": clicks}}
        return dict(self.call("POST", f"/api/ml/{self.model}/interactive-annotating", body))

    def annotate(self, task: int, regions: list[Region]) -> None:
        self.call("POST", f"/api/tasks/{task}/annotations/", {"result": regions})

    def predict(self) -> dict[int, dict[str, Any]]:
        """The newest prediction of each task, after the action "Retrieve Predictions"."""
        action = f"/api/dm/actions?id=retrieve_tasks_predictions&project={self.id}"
        self.call("POST", action, {"selectedItems": {"all": True, "excluded": []}})
        stored = self.call("GET", f"/api/predictions/?project={self.id}")
        return {one["task"]: one for one in sorted(stored, key=lambda one: one["id"])}


def contains(region: Region, x: float, y: float) -> bool:
    points = region["value"]["points"]
    sides = zip(points, points[1:] + points[:1], strict=True)
    crossings = sum(
        (y0 > y) != (y1 > y) and x < x0 + (y - y0) * (x1 - x0) / (y1 - y0)
        for (x0, y0), (x1, y1) in sides
    )
    return bool(crossings % 2)


def boundary_f(binary: Path, regions: list[Region], truth: Path) -> float:
    """F is symmetric, and it is the truth that `evaluate` can read from polygons."""

    def feature(region: Region) -> dict[str, Any]:
        ring = [[x * WIDTH / 100, y * HEIGHT / 100] for x, y in region["value"]["points"]]
        return {"type": "Feature", "geometry": {"type": "Polygon", "coordinates": [ring]}}

    with tempfile.TemporaryDirectory() as directory:
        polygons = Path(directory, "polygons.geojson")
        polygons.write_text(json.dumps([feature(region) for region in regions]))
        with Process(binary, "serve", Path(directory, "data")) as judge:
            job = judge.run("evaluate", [("truth", polygons), ("labels", truth)])
            return float(json.loads(judge.request("GET", job["links"]["scores.json"]))["mean"]["f"])


def check_clicks(project: Project) -> None:
    places = [(20.1, 30.1), (50.1, 50.1), (80.1, 70.1)]
    regions = project.click(project.tasks()[0], places)["data"]["result"]
    assert len(regions) == len(places)
    assert all(sum(contains(region, *place) for region in regions) == 1 for place in places)
    assert all(region["value"]["polygonlabels"] == ["Pore"] for region in regions)
    print(f"{len(places)} clicks gave a polygon each")


def check_following(project: Project, binary: Path, stack: Stack) -> None:
    tasks = project.tasks()
    proposals = project.predict()
    assert list(proposals) == tasks[:1], "only the first task gets a proposal"
    regions = proposals[tasks[0]]["result"]
    pore = next(region for region in regions if contains(region, 50.1, 50.1))
    pore.update(id="drawn-anew", value={**pore["value"], "polygonlabels": ["Pore"]})
    project.annotate(tasks[0], regions)

    carried = project.predict()
    for task, truth in zip(tasks, stack.truths, strict=True):
        score = boundary_f(binary, carried[task]["result"], truth)
        print(f"task {task}: {len(carried[task]['result'])} polygons, boundary F {score:.3f}")
        assert score > 0.8
    pores = [
        one for one in carried[tasks[1]]["result"] if one["value"]["polygonlabels"] == ["Pore"]
    ]
    assert len(pores) == 1 and contains(pores[0], 50.1, 50.1), "a segment keeps its class"

    project.annotate(tasks[2], carried[tasks[2]]["result"][:10])
    again = project.predict()
    assert again[tasks[3]]["model_version"] != carried[tasks[3]]["model_version"]
    assert len(again[tasks[3]]["result"]) < len(carried[tasks[3]]["result"])
    print("a later annotation became the template of the tasks after it")


def check_foreign_image(project: Project) -> None:
    with socket.create_server(("127.0.0.1", 0)) as elsewhere:
        address = f"http://127.0.0.1:{elsewhere.getsockname()[1]}/slice.png"
        project.call("POST", f"/api/projects/{project.id}/import", [{"image": address}])
        assert "422" in str(project.click(project.tasks()[-1], [(50, 50)])["errors"])
        assert select.select([elsewhere], [], [], 0)[0] == []
    print("an image at another address was refused, and not fetched")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("label_studio", type=Path, help="the label-studio program")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, Studio(args.label_studio, Path(name)) as studio:
        root = Path(name)
        stack = Stack(args.binary, root, WIDTH, HEIGHT, SLICES)
        studio.wait_until_up()
        personal = studio.call("POST", "/api/token/")["token"]
        for kind, token in [("legacy", studio.token), ("personal", personal)]:
            print(f"With a {kind} token:")
            flags = [f"--label-studio-url={studio.url}", f"--label-studio-token={token}"]
            with Process(args.binary, "serve", root / kind, f"--api-key={KEY}", *flags) as backend:
                project = Project(studio, backend, stack)
                check_clicks(project)
                check_following(project, args.binary, stack)
                check_foreign_image(project)


if __name__ == "__main__":
    main()
