import pytest

from placerec_ros.core.settings import Geometry
from placerec_ros.io.sources import SourceOptions, open_source


@pytest.fixture
def warned():
    return []


@pytest.fixture
def read(warned):
    """Reads a whole source. Its warnings go to `warned`."""

    def read_source(path, geometry=None, **options):
        source = open_source(path, geometry or Geometry(), SourceOptions(**options), warned.append)
        return list(source)

    return read_source
