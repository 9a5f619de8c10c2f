"""Simulated tours that all tests share. Each is made once, on first use: never change one."""

import os

from placerec_ros.cli.main import THREAD_COUNTS

os.environ.update(dict.fromkeys(THREAD_COUNTS, "1"))  # As the command does, before numpy loads.
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"  # Humble always checks the types of message fields.

import pytest

from placerec_ros.core.model import learn
from placerec_ros.core.views import Views
from placerec_ros.sim.building import EVENING, Building
from placerec_ros.sim.recordings import write_bag, write_table
from placerec_ros.sim.tours import first_tour, second_tour

SHORT_TAUGHT = ("kitchen", "library")
SHORT_ASKED = (*SHORT_TAUGHT, "workshop")


@pytest.fixture(scope="session")
def taught_views():
    """The whole first tour, by day: the corridor and every room but the workshop."""
    return Building().views(first_tour())


@pytest.fixture(scope="session")
def asked_views():
    """The whole second tour, in the evening, with the untaught workshop."""
    return Building(light=EVENING).views(second_tour())


@pytest.fixture(scope="session")
def learnt_model(taught_views):
    """The default preset, learnt from `taught_views`, whose indices are its view ids."""
    return learn(Views.of(taught_views))


@pytest.fixture(scope="session")
def taught_tour():
    """The truth of `taught_bag` and `taught_table`: corridor, kitchen and library."""
    return first_tour(SHORT_TAUGHT)


@pytest.fixture(scope="session")
def asked_tour():
    """The truth of `asked_bag` and `asked_table`: those places and the untaught workshop."""
    return second_tour(SHORT_ASKED)


@pytest.fixture(scope="session")
def taught_bag(tmp_path_factory, taught_tour):
    return write_bag(tmp_path_factory.mktemp("sim") / "taught", Building(), taught_tour)


@pytest.fixture(scope="session")
def asked_bag(tmp_path_factory, asked_tour):
    return write_bag(tmp_path_factory.mktemp("sim") / "asked", Building(light=EVENING), asked_tour)


@pytest.fixture(scope="session")
def taught_table(tmp_path_factory, taught_tour):
    return write_table(tmp_path_factory.mktemp("sim") / "taught.csv", Building(), taught_tour)


@pytest.fixture(scope="session")
def asked_table(tmp_path_factory, asked_tour):
    path = tmp_path_factory.mktemp("sim") / "asked.csv"
    return write_table(path, Building(light=EVENING), asked_tour)
