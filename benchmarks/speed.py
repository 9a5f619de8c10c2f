#!/usr/bin/env python3
"""Time the library beside OpenCV's ORB and scikit-learn's IncrementalPCA, on one thread.

    benchmarks/speed.py [TASK_FOLDER] [--views 2000 100000] [--exhaustive]

Without a task the frames are simulated. Simulated buildings fill a model up to its size.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain, islice, pairwise
from pathlib import Path

import cv2
import numpy as np
from sklearn.decomposition import IncrementalPCA
from tasks import Task, endless_views
from threadpoolctl import threadpool_limits

from placerec_ros.core.arrays import Array
from placerec_ros.core.model import Model, learn
from placerec_ros.core.presets import PRESETS, ROBUST
from placerec_ros.core.recognizer import Recognizer
from placerec_ros.core.robust.alignment import Alignment
from placerec_ros.core.robust.certainty import CHANCE_RIVALS
from placerec_ros.core.robust.view_map import ViewMap
from placerec_ros.core.settings import Settings
from placerec_ros.core.views import Pose, Views
from placerec_ros.sim.building import EVENING, Building
from placerec_ros.sim.cameras import Pinhole
from placerec_ros.sim.tours import second_tour

ROUNDS = 3


def milliseconds(make: Callable[[], Callable[[Array], object]], pictures: Sequence[Array]) -> float:
    """The mean for a picture, in the best of a few rounds that each start afresh."""
    rounds = []
    for _ in range(ROUNDS):
        work, began = make(), time.perf_counter()
        for picture in pictures:
            work(picture)
        rounds.append(time.perf_counter() - began)
    return 1000 * min(rounds) / len(pictures)


def time_frames(name: str, model: Model, pictures: Sequence[Array]) -> None:
    orb = cv2.ORB_create(1000)
    theirs = milliseconds(lambda: lambda each: orb.detectAndCompute(each, None), pictures[::5])
    ours = milliseconds(lambda: Recognizer(model).recognize, pictures)
    print(f"{name:52}{ours:7.2f}{theirs:8.2f}   1/{theirs / ours:.1f}", flush=True)


def video() -> list[Array]:
    """The simulator's second tour at 30 Hz: 0.8 m/s, and 60 degrees a second in turns."""
    building = Building(Pinhole(640, 480), EVENING)
    path = np.array([(step.pose.x, step.pose.y, step.pose.yaw) for step in second_tour()[:150]])
    path[:, 2] = np.unwrap(path[:, 2])
    legs = (np.linspace(start, end, 6, endpoint=False) for start, end in pairwise(path))
    return [building.render(Pose(*pose)) for pose in chain(*legs)]


class AlignsAll(ViewMap):
    def shortlist(self, grid: Array, likeliest: int, last_seen: int | None) -> Array:
        chunks = np.array_split(self.codes, 1 + len(self.codes) // 256)
        order = np.argsort(-np.hstack([Alignment(grid, c[None]).likeness[0] for c in chunks]))
        rivals = order[self.route.are_rivals(order, order[0])]
        return np.append(order[:likeliest], rivals[:CHANCE_RIVALS])


def exhaustive(model: Model) -> Model:
    view_map = AlignsAll(**vars(model.classifier.view_map))
    return replace(model, classifier=replace(model.classifier, view_map=view_map))


def compare_learners(task: Task) -> None:
    rows = np.concatenate([ROBUST.features(view.frame)[0] for view in task.views()[:1000]])
    covariance, count = np.cov(rows.T), ROBUST.components
    exact = np.linalg.eigvalsh(covariance)[-count:].sum()
    learners = {
        "GHA": lambda: ROBUST.learn_basis(rows, count, Settings(), None).components,
        "IncrementalPCA": lambda: IncrementalPCA(count).fit(rows).components_,
    }
    print(f"\n{count} components of {len(rows):,} patches")
    for name, fit in learners.items():
        began = time.perf_counter()
        components = fit()
        seconds = time.perf_counter() - began
        span = np.linalg.qr(components.T)[0]
        kept = np.trace(span.T @ covariance @ span) / exact
        print(f"{name:16}{seconds:6.2f} s, {kept:.2%} of the exact variance")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--views", type=int, nargs="+", default=[2000, 100_000])
    parser.add_argument("--exhaustive", action="store_true", help="also align every view (slow)")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    threadpool_limits(1)
    task = Task.recorded(arguments.folder) if arguments.folder else Task.simulated()
    pictures = [cv2.merge([cv2.resize(shot.picture, (640, 480))] * 3) for shot in task.asked]

    print(f"{'640x480 colour frame to answer':52}{'ms':>7}{'ORB ms':>8}")
    for size in arguments.views:
        model = learn(Views.of(list(islice(chain(task.views(), endless_views()), size))))
        time_frames(f"robust, {size:,} views, {task.name}", model, pictures)
        time_frames(f"robust, {size:,} views, simulated video at 30 Hz", model, video())
        for name, each in [("shortlist", model), ("exhaustive", exhaustive(model))]:
            if arguments.exhaustive:
                recall = task.judge(list(map(Recognizer(each).recognize, pictures))).recall
                print(f"  recall, {name}: {recall:.1f}", flush=True)
    views = Views.of(task.views())
    for preset in PRESETS:
        model = learn(views, Settings(preset=preset, epochs=100))
        time_frames(f"{preset}, {len(views):,} views, {task.name}", model, pictures)
    compare_learners(task)


if __name__ == "__main__":
    main()
