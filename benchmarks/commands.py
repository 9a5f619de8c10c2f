#!/usr/bin/env python3
"""Time the offline commands, as real processes, on models of growing size.

    benchmarks/commands.py [--views 1000 2000 10000 100000] [--preset P] [--folder DIR]

The views are simulated. `train` reads them from a model file, so its time holds no decoding.
100,000 views take about 2 GB of disk.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import cv2
from tasks import endless_views

from placerec_ros.core.settings import Geometry, Settings
from placerec_ros.core.views import View
from placerec_ros.io.model_file import ModelFile
from placerec_ros.sim.building import Building
from placerec_ros.sim.cameras import Pinhole
from placerec_ros.sim.tours import first_tour

ADDED_VIEWS = 50
TARGETS = {
    ("--help", 0): "under 0.2 s",
    ("train", 2000): "under 3 s",
    ("first answer", 2000): "under 150 MB",
    ("first answer", 10_000): "under 2 s",
    ("add 50, retrain", 10_000): "under 5 s",
    ("first answer", 100_000): "under 600 MB",
}
# A child's peak memory starts from its parent's, so the child reads its own from the kernel.
MEASURED = """
import sys
from placerec_ros.cli.main import main
try:
    sys.exit(main())
finally:
    print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def placerec(*words: object) -> Cost:
    began = time.perf_counter()
    printed = subprocess.check_output([sys.executable, "-c", MEASURED, *map(str, words)])
    return Cost(time.perf_counter() - began, int(printed.split()[-1]) * 1024 / 1e6)


def store(path: Path, views: Iterator[View], number: int) -> None:
    if not path.exists():
        ModelFile.create(path, Geometry(), Settings())
    for left in range(number, 0, -1000):
        ModelFile.open(path).add_views(list(islice(views, min(left, 1000))), merging=True)


def measure(source: Path, extra: Path, picture: Path, preset: str) -> Iterator[tuple[str, Cost]]:
    with tempfile.TemporaryDirectory(dir=source.parent) as name:
        model = Path(name, "model.placerec")
        yield "train", placerec("train", source, "-o", model, "--preset", preset)
        yield "first answer", placerec("recognize", model, picture)
        yield "info", placerec("info", model)
        yield "info --sheet", placerec("info", model, "--sheet", Path(name, "sheet.png"))
        yield "export", placerec("export", model, "-o", Path(name, "export"))
        yield f"add {ADDED_VIEWS}, retrain", placerec("train", extra, "-o", model, "--add")


def report(work: str, views: int, cost: Cost) -> None:
    size, each = (f"{views:,}", f"{1000 * cost.seconds / views:.2f}") if views else ("", "")
    figures = f"{cost.seconds:9.2f}{each:>9}{cost.megabytes:9.0f}"
    print(f"{work:16}{size:>8}{figures}  {TARGETS.get((work, views), '')}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--views", type=int, nargs="+", default=[1000, 2000, 10_000, 100_000])
    parser.add_argument("--preset", default=Settings().preset)
    parser.add_argument("--folder", type=Path, help="where to put the temporary files")
    arguments = parser.parse_args()

    print(f"{'work':16}{'views':>8}{'seconds':>9}{'ms/view':>9}{'peak MB':>9}  target")
    report("--help", 0, min(placerec("--help") for _ in range(5)))
    with tempfile.TemporaryDirectory(dir=arguments.folder) as name:
        source, extra, picture = (Path(name, each) for each in ("source", "extra", "picture.jpg"))
        building = Building(Pinhole(640, 480))
        cv2.imwrite(str(picture), building.render(first_tour()[0].pose))
        store(extra, iter(building.views(first_tour()[:ADDED_VIEWS])), ADDED_VIEWS)
        views, stored = endless_views(), 0
        for size in sorted(arguments.views):
            store(source, views, size - stored)
            stored = size
            for work, cost in measure(source, extra, picture, arguments.preset):
                report(work, size, cost)


if __name__ == "__main__":
    main()
