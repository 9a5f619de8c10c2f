"""Small bags of every format, written by rosbags."""

import math

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

TYPES = get_typestore(Stores.ROS2_HUMBLE)
START = 1_700_000_000
CAMERA = "/camera/image_raw"


def new(kind, *fields):
    return TYPES.types[kind.replace("/", "/msg/")](*fields)


def header(time, frame_id):
    stamp = new("builtin_interfaces/Time", *divmod(nanoseconds(time), 10**9))
    return new("std_msgs/Header", stamp, frame_id)


def nanoseconds(time):
    return START * 10**9 + round(time * 1e9)


def pixels(number):
    return np.random.default_rng(number).integers(0, 256, (48, 64), np.uint8)


def picture(time, number=0, encoding="mono8"):
    data = pixels(number).ravel()
    return new("sensor_msgs/Image", header(time, "camera"), 48, 64, encoding, 0, 64, data)


def film(count, topic=CAMERA, first=0):
    """Rows of (time, topic, message) at 10 Hz."""
    return [(n / 10, topic, picture(n / 10, n)) for n in range(first, first + count)]


def text(data):
    return new("std_msgs/String", data)


def pose(time, x, y=0.0, yaw=0.0):
    where = new("geometry_msgs/Pose", new("geometry_msgs/Point", x, y, 0.0), _quaternion(yaw))
    return new("geometry_msgs/PoseStamped", header(time, "map"), where)


def transform(time, parent, child, x, y=0.0, yaw=0.0):
    shift = new("geometry_msgs/Vector3", x, y, 0.0)
    move = new("geometry_msgs/Transform", shift, _quaternion(yaw))
    stamped = new("geometry_msgs/TransformStamped", header(time, parent), child, move)
    return new("tf2_msgs/TFMessage", [stamped])


def write(path, rows, form="mcap", compression=""):
    """Write the rows in the order given. ROS 2 compresses by FILE, MESSAGE or STORAGE."""
    if form == "ros1":
        writer = rosbag1.Writer(path)
        writer.chunk_threshold = 50_000
        if compression:
            writer.set_compression(writer.CompressionFormat[compression])
    else:
        plugin = rosbag2.StoragePlugin[form.upper()]
        writer = rosbag2.Writer(path, version=8, storage_plugin=plugin)
        if compression:
            mode = rosbag2.CompressionMode[compression]
            writer.set_compression(mode, rosbag2.CompressionFormat.ZSTD)
    with writer:
        connections = {}
        for time, topic, message in rows:
            kind = message.__msgtype__
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=TYPES)
            data = TYPES.serialize_cdr(message, kind)
            data = TYPES.cdr_to_ros1(data, kind) if form == "ros1" else data
            writer.write(connections[topic], nanoseconds(time), data)
    return path


def data_file(bag):
    return bag if bag.is_file() else next(p for p in bag.iterdir() if p.suffix != ".yaml")


def _quaternion(yaw):
    return new("geometry_msgs/Quaternion", 0.0, 0.0, math.sin(yaw / 2), math.cos(yaw / 2))
