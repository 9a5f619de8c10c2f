"""ROS 1 and ROS 2 bags, whole or cut short.

`rosbags` parses the messages. The files are walked here, because its readers need the index that a
crash loses, go by a file's name, and refuse MCAP files of ROS 1 messages.
"""

from importlib.util import find_spec

from placerec_ros.core.errors import PlacerecError

if not find_spec("rosbags"):
    raise PlacerecError("reading a bag needs the rosbags package; run `pip install rosbags`")

from placerec_ros.io.bags.bag import Bag, Record, Topic

__all__ = ["Bag", "Record", "Topic"]
