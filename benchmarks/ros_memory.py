#!/usr/bin/env python3
"""Whether the nodes' memory stays flat over many frames.

    benchmarks/ros_memory.py [--frames 200000]

Simulated frames, each with a pose, come as fast as they are answered, while `match` is listened to.
"""

import argparse
from itertools import cycle

from geometry_msgs.msg import PoseWithCovarianceStamped
from ros_rig import PLACEREC, QUIET, pictures, program, rig, simulated_model
from sensor_msgs.msg import Image

from placerec_ros.core.views import Pose
from placerec_ros.nodes.messages import pose_message

REPORTS = 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--frames", type=int, default=200_000)
    frames = parser.parse_args().frames
    images = pictures(160, 120, 500)
    with rig() as ros:
        model = simulated_model(ros.folder / "model.placerec", 500)
        poses = ros.create_publisher(PoseWithCovarianceStamped, "teach_pose", 10)
        ros.create_subscription(Image, "match", lambda _: None, 1)
        with program(*PLACEREC, "run", "--model", model, *QUIET) as nodes:
            ros.connect(images[0])
            for sent, image in zip(range(1, frames + 1), cycle(images)):
                image.header.stamp = ros.get_clock().now().to_msg()
                poses.publish(pose_message(image.header.stamp, Pose(1, 2, 0, "map")))
                ros.answers.clear()
                ros.camera.publish(image)
                if not ros.process.wait_until(lambda: ros.answers, 10):
                    raise SystemExit(f"frame {sent:,} got no answer")
                if sent % (frames // REPORTS) == 0:
                    print(f"{sent:9,} frames  {nodes.memory_info().rss / 1e6:6.1f} MB", flush=True)


if __name__ == "__main__":
    main()
