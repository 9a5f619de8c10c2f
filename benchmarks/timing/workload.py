"""The pictures and views that every part works on."""

from functools import cached_property
from itertools import chain, islice

import cv2
from tasks import Task, endless_views

from placerec_ros.core.arrays import Array
from placerec_ros.core.views import View

SIZE = (640, 480)


class Workload:
    def __init__(self, task: Task, most_views: int) -> None:
        self.task, self._most_views = task, most_views
        self._views: list[View] = []
        self._more_views = chain(task.views(), endless_views())

    @cached_property
    def pictures(self) -> list[Array]:
        """The asked tour, as a 640x480 colour camera gives it."""
        return [cv2.resize(shot.picture, SIZE) for shot in self.task.asked]

    def sizes(self, *wanted: int) -> list[int]:
        return [size for size in wanted if size <= self._most_views]

    def views(self, count: int) -> list[View]:
        """The taught tour, and after it simulated buildings."""
        self._views += islice(self._more_views, max(0, count - len(self._views)))
        return self._views[:count]
