import shutil
from dataclasses import dataclass

import pytest

from placerec_ros.cli.main import main
from placerec_ros.sim.building import Building
from placerec_ros.sim.recordings import write_table


@dataclass
class Command:
    """Runs `placerec` in this process."""

    capsys: pytest.CaptureFixture

    def __call__(self, *words):
        """What it printed."""
        status, (printed, errors) = main(list(map(str, words))), self.capsys.readouterr()
        assert status == 0, errors
        return printed

    def refusal(self, *words):
        """The one line with which it refused."""
        status, errors = main(list(map(str, words))), self.capsys.readouterr().err
        assert (status, errors.count("\n")) == (2, 1), errors
        return errors


@pytest.fixture
def placerec(capsys):
    return Command(capsys)


@pytest.fixture(scope="session")
def small_table(tmp_path_factory, taught_tour):
    """Every eighth frame of the corridor, the kitchen and the library."""
    return write_table(tmp_path_factory.mktemp("cli") / "small.csv", Building(), taught_tour[::8])


@pytest.fixture(scope="session")
def _small_model(small_table):
    path = small_table.with_name("small.placerec")
    assert main(["train", str(small_table), "-o", str(path), "--preset", "eigenspace"]) == 0
    return path


@pytest.fixture
def model(_small_model, tmp_path):
    """A model of `small_table` that is quick to learn again, and the test's own to change."""
    return shutil.copyfile(_small_model, tmp_path / "model.placerec")
