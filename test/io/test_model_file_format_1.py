"""Every release must open `format_1.placerec` whole. Never change it after the first release.

It holds simulated views. Tour 2, other frames of the same rooms, is forgotten, and serves as
the question.
"""

import hashlib
import shutil
from pathlib import Path

import numpy as np
import pytest

from placerec_ros.core.recognizer import Recognizer
from placerec_ros.core.settings import Geometry
from placerec_ros.core.views import Pose
from placerec_ros.io.model_file import ModelFile
from placerec_ros.io.model_file.view_store import each_view

KEPT = Path(__file__).with_name("format_1.placerec")
GEOMETRY = Geometry(crop="0,0,0,5")
NAMES = {"kitchen": "Zoë's kitchen", "library": "=library/2"}


@pytest.fixture
def file(tmp_path):
    return ModelFile.open(shutil.copyfile(KEPT, tmp_path / KEPT.name))


def test_views_of_format_1_are_all_there(file):
    assert (file.geometry, file.settings.preset, file.settings.seed) == (GEOMETRY, "robust", 7)
    assert [(tour.name, tour.views, tour.forgotten) for tour in file.contents().tours.values()] == [
        ("first", 32, 0),
        ("second", 0, 8),
    ]
    file.restore(tour=2)
    views = list(each_view(file.views()))
    assert (
        hashlib.sha256(np.array([view.frame for view in views])).hexdigest()[:16]
        == "bfb1c05458d17e4b"
    )
    assert (views[0].stamp, views[0].pose) == (
        1005.4,
        Pose(2.0, 7.6499999999999995, 1.5707963267948966, "map"),
    )


def test_model_of_format_1_answers(file):
    model = file.load()
    assert model.labels.view_counts() == {"=library/2": 16, "Zoë's kitchen": 16}
    file.restore(tour=2)
    recognizer = Recognizer(model)
    for view in list(each_view(file.views()))[32:]:
        recognizer.reset()
        assert recognizer.classify(recognizer.projector.project(view.frame)).place == view.place
