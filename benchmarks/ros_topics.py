#!/usr/bin/env python3
"""CPU and latency from the camera topic to `confidences`, beside an empty rclpy subscriber's.

    benchmarks/ros_topics.py [--frames 600] [--views 2000] [--model MODEL]

A reliable bgr8 camera sends simulated frames at 30 Hz. CPU is the whole process's, on all threads.
Latency runs from the frame's stamp to the subscriber's callback, or to the answer's publication.
The tuned subscriber has placerec's transport and allocator settings. The targets are against the
plain one: 2.5 times its CPU and 3 times its 99th percentile, and 50 ms during a retrain.
"""

import argparse
import json
import shutil
import sys
import time
from collections.abc import Callable
from itertools import cycle
from pathlib import Path

import numpy as np
import psutil
from ros_rig import PLACEREC, QUIET, Rig, pictures, program, rig, simulated_model
from sensor_msgs.msg import Image

from placerec_ros.io.messages import seconds

RATE = 30
WARM_UP = 30  # Frames.
SIZES = ((640, 480), (1920, 1080))
EMPTY_SUBSCRIBER = """
import contextlib, sys, time, rclpy
from sensor_msgs.msg import Image
from placerec_ros.nodes.transport import room_for_large_frames
def note(image):
    delays.append(time.time() - image.header.stamp.sec - image.header.stamp.nanosec / 1e9)
rclpy.init()
with room_for_large_frames() if sys.argv[1:] else contextlib.nullcontext():
    node, delays = rclpy.create_node("empty"), []
node.create_subscription(Image, "/placerec/image", note, 5)
try:
    rclpy.spin(node)
except Exception:
    print(delays)
"""


def film(ros: Rig, images: list[Image], is_over: Callable[[int], bool]) -> int:
    start = time.monotonic()
    for sent, image in enumerate(cycle(images)):
        time.sleep(max(0, start + sent / RATE - time.monotonic()))
        if is_over(sent):
            break
        image.header.stamp = ros.get_clock().now().to_msg()
        ros.camera.publish(image)
    time.sleep(0.2)
    return sent


def cpu_per_frame(ros: Rig, child: psutil.Process, images: list[Image], frames: int) -> float:
    film(ros, images, lambda sent: sent == WARM_UP)
    ros.answers.clear()
    before = sum(child.cpu_times()[:2])
    film(ros, images, lambda sent: sent == frames)
    return (sum(child.cpu_times()[:2]) - before) / frames


def delays(ros: Rig) -> list[float]:
    return [when - seconds(answer.header.stamp) for answer, when in ros.answers]


def show(name: str, sent: int, latencies: list[float], cpu: float | None = None) -> float:
    median, worst = 1000 * np.percentile(latencies, (50, 99))
    cost = f"{1000 * cpu:7.2f}" if cpu else ""
    print(f"  {name:<20}{cost:>8}{median:10.2f}{worst:9.2f}{sent - len(latencies):6} of {sent}")
    return worst


def measure(ros: Rig, model: Path, images: list[Image], frames: int) -> None:
    peers = {}
    for name, words in (("empty subscriber", []), ("the same, tuned", ["tuned"])):
        with program(sys.executable, "-c", EMPTY_SUBSCRIBER, *words) as empty:
            ros.process.wait_until(ros.camera.get_subscription_count)
            cpu = cpu_per_frame(ros, empty, images, frames)
            empty.terminate()
            latencies = json.loads(empty.stdout.read())[WARM_UP:]
        peers[name] = cpu, show(name, frames, latencies, cpu)
    with program(*PLACEREC, "run", "--model", model, *QUIET) as nodes:
        ros.answers.clear()
        ros.connect(images[0])
        cpu = cpu_per_frame(ros, nodes, images, frames)
        worst = show("placerec", frames, delays(ros), cpu)
        ros.answers.clear()
        retrain = ros.start_retrain()
        show("during a retrain", film(ros, images, lambda _: retrain.done()), delays(ros))
    for name, (their_cpu, their_worst) in peers.items():
        print(f"  against {name}: CPU x{cpu / their_cpu:.2f}, 99% x{worst / their_worst:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--frames", type=int, default=600)
    parser.add_argument("--views", type=int, default=2000)
    parser.add_argument("--model", type=Path, help="use a copy of this model")
    arguments = parser.parse_args()
    with rig() as ros:
        model = ros.folder / "model.placerec"
        if arguments.model:
            shutil.copy(arguments.model, model)
        else:
            simulated_model(model, arguments.views)
        for width, height in SIZES:
            print(f"{f'{width}x{height}':<22}  CPU ms median ms   99% ms  lost")
            measure(ros, model, pictures(width, height, 60), arguments.frames)


if __name__ == "__main__":
    main()
