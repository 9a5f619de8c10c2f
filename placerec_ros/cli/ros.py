"""What the commands that need ROS share."""

import sys
from argparse import ArgumentParser
from importlib.util import find_spec

from placerec_ros.core.errors import PlacerecError


def require_ros() -> None:
    if not find_spec("rclpy"):
        raise PlacerecError(
            "this command needs ROS 2; source its setup.bash or, on a machine without ROS, "
            f"run `{sys.executable} -m pip install 'placerec_ros[kilted]'`"
        )


def add_namespace(parser: ArgumentParser) -> None:
    parser.add_argument("--namespace", default="", metavar="N", help="use /N/placerec")
