import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import ringcut


def test_the_example_runs(service, stack):
    example = Path(__file__).parents[1] / "example.py"
    variables = os.environ | {"RINGCUT_URL": service.url, "RINGCUT_KEY": "key-of-the-tests"}
    printed = subprocess.check_output([sys.executable, example], cwd=stack.parent, env=variables)
    assert printed.startswith(b"(12, 120, 160) worth checking: [")
    assert Image.open(stack.parent / "labels.tif").n_frames == 12


def test_paths_and_arrays_in_any_layout_give_the_same_labels(client, stack, images, truth):
    paths = sorted(stack.glob("images/*"))
    labels = client.propagate(paths, str(stack / "truth/000.png"), 0).labels()
    assert labels.dtype == np.uint32
    assert (labels[0] == truth[0]).all() and (labels == truth).mean() > 0.6
    for same in (images, list(images), np.asfortranarray(images), images.astype(">f4")):
        assert (client.propagate(same, truth[0].astype(int), np.int64(0)).labels() == labels).all()


def test_large_ids_come_back_as_they_were_sent(client, images, truth):
    template = truth[0].astype(np.uint32) + 4_000_000_000
    assert (client.propagate(images[:2], template, 0).labels(0) == template).all()


def test_options_reach_the_service(client, images, truth):
    options = {"spacing": (0.5, 0.5, 2), "crop": (0, 0, 100, 80), "metadata": {"by": "me"}}
    job = client.propagate(images[:3], truth[0], 0, topology="strict", uncertainty=True, **options)
    assert job.labels().shape == (3, 80, 100)
    assert job.info["input"]["images"]["spacing"].startswith("0.5,0.5,2")
    assert job.json("events.json") == []
    assert 0.5 < job.confidence(1).mean() <= 1
    assert [found.id for found in client.jobs(metadata="by:me")] == [job.id]


def test_templates_may_be_arrays_and_jobs_together(client, images, truth):
    clicked = client.segment(images[0], np.array([[10, 20, 7], [150, 100, 9]]))
    assert clicked.labels()[20, 10] == 7 and clicked.labels()[100, 150] == 9
    job = client.propagate(images[:4], {0: clicked, 3: truth[3]})
    assert (job.labels(0) == clicked.labels()).all()
    assert len(np.unique(job.labels(3))) == len(np.unique(truth[3]))


def test_an_edit_is_propagated_onward(client, images, truth):
    job = client.propagate(images[:5], truth[0], 0)
    edited = job.edit({"kind": "merge", "points": np.array([[0, 0], [159, 119]])}, slice=2)
    assert edited.labels()[0, 0] == edited.labels()[119, 159]
    revised = job.revise(edited, images=images[5:7])
    assert revised.info["settings"]["template_slice"] == [0, 2]
    assert len(revised.labels()) == 7


def test_a_marginal_follows_the_probabilities(client):
    probability = np.full((20, 30), 0.05)
    probability[5:15, 5:20] = 0.95
    assert ((client.sample(probability=probability).marginal() > 0.5) == (probability > 0.5)).all()


def test_the_truth_scores_perfectly(client, truth):
    assert client.evaluate(truth[:2], truth[:2]).json("scores.json")["mean"]["f"] == 1


def test_a_refusal_names_its_cause(client, service, images, truth):
    with pytest.raises(ringcut.Refused, match="160 x 120") as refusal:
        client.propagate(images, truth[0, :50, :90])
    assert (refusal.value.code, refusal.value.field) == ("size_mismatch", "template")
    with pytest.raises(ringcut.Refused, match="API key"):
        ringcut.Client(service.url, "wrong").segment(np.zeros((4000, 4000)))
    with pytest.raises(FileNotFoundError):
        client.segment("missing.png")
    with pytest.raises(TypeError, match="rows and columns"):
        client.propagate(iter(images), truth[0])


def test_a_job_that_fails_raises(client, stack, truth, tmp_path):
    content = (stack / "images/001.png").read_bytes()
    damaged = tmp_path / 'a "damaged" ä.png'
    damaged.write_bytes(content[:1000] + bytes(2000) + content[3000:])
    with pytest.raises(ringcut.JobFailed) as failure:
        client.propagate([stack / "images/000.png", damaged], truth[0], 0)
    assert (failure.value.code, failure.value.file) == ("damaged_file", "a %22damaged%22 ä.png")


def test_a_job_s_warnings_are_python_warnings(client, images, truth):
    with_blank = images[:6].copy()
    with_blank[3] = 0
    with pytest.warns(ringcut.RingcutWarning, match="blank"):
        client.propagate(with_blank, truth[0], 0)


def test_a_job_can_be_left_found_canceled_and_deleted(client, images, truth, tmp_path):
    job = client.propagate([*images] * 200, truth[0], 0, wait=False)
    with pytest.raises(TimeoutError):
        job.wait(timeout=0)
    with pytest.raises(ringcut.JobFailed, match="canceled"):
        client.job(job.id).cancel().wait()
    with pytest.raises(ringcut.Refused):
        job.save("labels.tif", tmp_path)
    assert not list(tmp_path.glob("labels*"))
    job.delete()
    assert list(client.jobs()) == []
