import pytest

from placerec_ros.core.errors import PlacerecError
from placerec_ros.io.config import read_config

KNOWN = ["caution", "crop", "read_only"]
START = "/**:\n  ros__parameters:\n"
CLEAN = START + "    caution: 0.7\n    crop: 0,0,0,10\n"


@pytest.fixture
def load(tmp_path):
    def write_and_read(text, encoding="utf-8"):
        (tmp_path / "config.yaml").write_bytes(text.encode(encoding))
        return read_config(tmp_path / "config.yaml", KNOWN)

    return write_and_read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", " \r\n\r\n"),
        "---\n" + CLEAN.replace("0.7", "7e-1 # More careful."),
        CLEAN.replace("/**", "/robot/placerec/classifier"),
        CLEAN + "amcl:\n  ros__parameters:\n    alpha1: 0.2\n",
        CLEAN + "/camera:\n  ros__parameters:\n    exposure: 100\n",
    ],
)
def test_configuration_as_people_save_it(load, text):
    assert load(text) == {"caution": 0.7, "crop": "0,0,0,10"}


@pytest.mark.parametrize("text", ["", START + "    # caution: 0.7\n"])
def test_configuration_with_everything_commented_out(load, text):
    assert load(text) == {}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            START + "    cuation: 0.7",
            "line 3: there is no parameter 'cuation'; did you mean caution",
        ),
        (CLEAN + "    caution: 0.2", "line 5: caution is set twice"),
        (CLEAN + "  read_only: true", "line 5: 'read_only' is out of place"),
        (CLEAN.replace("ros__", "ros_"), "line 2: 'ros_parameters' is out of place"),
        ("caution: 0.7", "line 1: 'caution' is out of place"),
        (START + "\tcaution: 0.7", "line 3: .* indented with spaces"),
        (START + "    caution:0.7", "line 3: expected `name: value`"),
        (START + "    caution:", "line 3: caution has no value"),
        (CLEAN.replace("/**", "amcl"), "no section for placerec"),
    ],
)
def test_setting_that_would_be_lost_is_reported(load, text, cause):
    with pytest.raises(PlacerecError, match=cause):
        load(text)


def test_other_encoding_is_refused_clearly(load):
    with pytest.raises(PlacerecError, match="save it as UTF-8"):
        load(CLEAN, "utf-16")
