"""The advice names a model's weak places, and no others."""

from dataclasses import replace

from placerec_ros.core.advice import advise
from placerec_ros.core.model import learn
from placerec_ros.core.settings import Settings
from placerec_ros.core.views import Views
from placerec_ros.sim.plan import ALIKE


def advice_on(views):
    model = learn(Views.of(views), Settings(preset="eigenspace"))
    return {each.place: each.text for each in advise(model)}


def test_only_the_two_offices_look_alike(learnt_model):
    alike = {each.place: each.text for each in advise(learnt_model) if "looks like" in each.text}
    assert alike
    assert set(alike) <= set(ALIKE)
    assert all(ALIKE[0] in text and ALIKE[1] in text for text in alike.values())


def test_thin_place_and_one_way_place_are_named(taught_views):
    def of(place):
        return [view for view in taught_views if view.place == place]

    one_way = [view for view in of("corridor") if abs(view.pose.yaw) < 0.5][:20]
    advice = advice_on([*of("kitchen"), *of("library")[:3], *one_way])
    assert set(advice) == {"library", "corridor"}
    assert "too few views (3)" in advice["library"]
    assert "turn round once here" in advice["corridor"]
    assert not advice_on([replace(view, pose=None) for view in one_way])
