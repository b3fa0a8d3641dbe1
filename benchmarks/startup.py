"""How long a job waits for Darner: the image's size, its build, and the time to the first model request.

    sudo .venv/bin/python -m benchmarks.startup [--runs N] [--skip-build]

The yardstick is a plain image, made by `pip install .` on the same base in the same run. GitHub and the model are
stand-ins on loopback, so no time on the way to them is counted.
"""

import argparse
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from tests.shipping.samples import ISSUE, EditablePython
from tests.support.engine import start_engine
from tests.support.github import events
from tests.support.github.server import GitHubServer
from tests.support.hosted import WorkflowJob
from tests.support.messages import KEY, MessagesServer, status
from tests.support.project import Project

PLAIN = """
ARG BASE
FROM ${BASE}
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates git python3-venv
COPY . /source
RUN python3 -m venv /opt/darner && /opt/darner/bin/pip install --no-cache-dir /source
ENTRYPOINT ["/opt/darner/bin/python", "-I", "-m", "agent.action"]
"""


def seconds_of(work):
    start = time.monotonic()
    work()
    return time.monotonic() - start


def megabytes(engine, image, folder):
    """Unpacked, and as the gzip that a registry would serve."""
    engine.run("save", f"--output={folder}/image.tar", image)
    unpacked = (folder / "image.tar").stat().st_size
    subprocess.run(["gzip", "--force", folder / "image.tar"], check=True)
    return unpacked / 1e6, (folder / "image.tar.gz").stat().st_size / 1e6


def first_request(engine, job):
    """Seconds from `docker run` until the model is asked. The stand-in then refuses, which ends the run."""
    asked = []

    def refuse(_request):
        asked.append(time.monotonic())
        return status(401, "The benchmark ends here")

    with MessagesServer(refuse) as model:
        step = job.uses_darner(engine, {"ANTHROPIC_BASE_URL": model.url}, anthropic_api_key=KEY)
    assert asked, step.log
    return asked[0] - job.container_started


def labelled_job(server, folder):
    project = Project(folder / "project")
    project.commit(EditablePython.FILES)
    server.push(project)
    job = WorkflowJob(folder / "runner", server, events.issue_labeled(server.hub, server.hub.open_issue(*ISSUE)))
    EditablePython.set_up(job)
    return job


def compare_builds(engine, images, folder):
    engine.base_image()
    print("| Image | Build | Size | Compressed |\n|---|---|---|---|")
    for image, options in images.items():
        seconds = seconds_of(lambda image=image, options=options: engine.build(image, "--no-cache", *options))
        unpacked, compressed = megabytes(engine, image, folder)
        print(f"| {image} | {seconds:.0f} s | {unpacked:.0f} MB | {compressed:.0f} MB |", flush=True)


def compare_starts(engine, images, folder, runs):
    times = {engine.build(image, *options): [] for image, options in images.items()}
    with GitHubServer(folder / "github") as server:
        job = labelled_job(server, folder)
        for _ in range(runs):
            for image, seconds in times.items():
                engine.darner_image = image
                job.run("rm", "-rf", job.temp / "darner", job.temp / "_github_home/.cache")
                seconds.append(first_request(engine, job))
    print("\n| Image | First request, median | Range |\n|---|---|---|")
    for image, seconds in times.items():
        print(f"| {image} | {statistics.median(seconds):.1f} s | {min(seconds):.1f} to {max(seconds):.1f} s |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--skip-build", action="store_true", help="reuse cached layers, and time only the start")
    args = parser.parse_args()
    with start_engine() as engine, tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "Dockerfile").write_text(PLAIN)
        images = {"darner": [], "plain": [f"--file={folder}/Dockerfile"]}
        if not args.skip_build:
            compare_builds(engine, images, folder)
        compare_starts(engine, images, folder, args.runs)


if __name__ == "__main__":
    main()
