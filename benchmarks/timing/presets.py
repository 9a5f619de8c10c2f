"""Each preset in the library, with a small model and one ten times larger."""

import time
from collections.abc import Iterator
from functools import partial

from tasks import answer

from placerec_ros.core.model import learn
from placerec_ros.core.presets import PRESETS
from placerec_ros.core.settings import Settings
from placerec_ros.core.views import Views
from timing.figure import Figure, best_times
from timing.workload import Workload


def measure(workload: Workload) -> Iterator[Figure]:
    for preset in PRESETS:
        for size in workload.sizes(500, 5000):
            views, began = Views.of(workload.views(size)), time.perf_counter()
            model = learn(views, Settings(preset=preset))
            learning = time.perf_counter() - began
            (seconds,) = best_times(partial(answer, model, workload.pictures))
            frame = 1000 * seconds / len(workload.pictures)
            yield Figure(
                f"{preset}, {size:,} views", f"learns in {learning:.1f} s; {frame:.2f} ms a frame"
            )
