import math
import sys
from pathlib import Path

import numpy as np
import pytest
from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
from nav_msgs.msg import Odometry
from rclpy.qos import qos_profile_sensor_data
from robot import wait_for
from sensor_msgs.msg import Image
from visualization_msgs.msg import MarkerArray

from placerec_ros.core.answer import Answer, State
from placerec_ros.core.views import Pose
from placerec_ros.io.messages import pose_of
from placerec_ros.io.model_file import ModelFile
from placerec_ros.nodes.base import LATCHED
from placerec_ros.nodes.messages import pose_message
from placerec_ros.nodes.relocalizer import refusal

EXAMPLE = Path(__file__).parents[2] / "examples" / "kidnap_recovery.py"


def last_stored_pose(robot):
    labels = ModelFile(robot.model).views().labels
    return labels.pose(len(labels) - 1)


def test_a_pose_latched_before_the_trainer_started_holds_while_the_robot_stands(robot, rooms):
    amcl = robot.publisher(PoseWithCovarianceStamped, "teach_pose", LATCHED)
    amcl.publish(pose_message(robot.stamp(), Pose(1, 2, 0.5, "map")))
    robot.run()
    robot.connect(rooms["kitchen"][0][0])
    wait_for(amcl.get_subscription_count)
    robot.drive(rooms["kitchen"], lambda _: robot.views()["kitchen"] > 10, teaching="kitchen")
    assert last_stored_pose(robot) == Pose(1, 2, pytest.approx(0.5), "map")


@pytest.mark.parametrize("kind", [Odometry, PoseStamped])
def test_a_dense_best_effort_pose_is_stored_in_its_own_frame(robot, rooms, kind):
    robot.run()
    robot.connect(rooms["kitchen"][0][0])
    poses = robot.publisher(kind, "teach_pose", qos_profile_sensor_data)
    wait_for(poses.get_subscription_count)

    def report_pose(answer):
        full = pose_message(answer.header.stamp, Pose(3, 4, 0.5, "odom"))
        poses.publish(
            kind(header=full.header, pose=full.pose if kind is Odometry else full.pose.pose)
        )
        return robot.views()["kitchen"] > 10

    robot.drive(rooms["kitchen"], report_pose, teaching="kitchen")
    assert last_stored_pose(robot) == Pose(3, 4, pytest.approx(0.5), "odom")


def test_pose_match_and_markers_show_where_the_robot_is(taught_robot, rooms):
    robot = taught_robot
    poses, matches = robot.listen(PoseWithCovarianceStamped, "pose"), robot.listen(Image, "match")
    markers = robot.listen(MarkerArray, "markers", LATCHED)
    robot.run()
    robot.connect(rooms["kitchen"][0][0])
    robot.drive(rooms["kitchen"], lambda _: poses and matches and markers)
    answer = robot.drive_until_known(rooms, "library")
    wait_for(lambda: poses[-1].header.stamp == matches[-1].header.stamp == answer.header.stamp)
    pose = pose_of(poses[-1])
    assert pose.frame_id == "map"
    assert min(math.hypot(pose.x - true.x, pose.y - true.y) for _, true in rooms["library"]) < 1
    assert all(0 < poses[-1].pose.covariance[index] < 10 for index in (0, 7, 35))
    frame, view = np.hsplit(np.reshape(matches[-1].data, (-1, matches[-1].width))[:240], 2)
    assert np.corrcoef(frame.ravel(), view.ravel())[0, 1] > 0.3
    assert {each.text for each in markers[-1].markers} == {"", "corridor", "kitchen", "library"}


def test_relocalize_says_when_no_amcl_hears_it(taught_robot, rooms):
    robot = taught_robot
    robot.run(map_frame="/map")
    robot.connect(rooms["kitchen"][0][0])
    robot.drive(rooms["kitchen"], lambda _: robot.call("relocalize").success)
    assert f"/{robot.name}/initialpose, where nothing listens" in robot.call("relocalize").message


def test_the_example_notices_a_kidnap_and_relocalizes(taught_robot, rooms):
    robot = taught_robot
    initial = robot.listen(PoseWithCovarianceStamped, f"/{robot.name}/initialpose")
    amcl = robot.publisher(PoseWithCovarianceStamped, "teach_pose", LATCHED)
    nodes = robot.run()
    example = robot.launch([sys.executable, EXAMPLE, "--ros-args", "-r", f"__ns:=/{robot.name}"])
    robot.connect(np.zeros((48, 64), np.uint8))
    assert "blind" in robot.call("relocalize").message
    amcl.publish(pose_message(robot.stamp(), rooms["kitchen"][0][1]))
    robot.drive(rooms["library"], lambda _: initial)
    pose = pose_of(initial[0])
    assert pose.frame_id == "map"
    assert min(math.hypot(pose.x - true.x, pose.y - true.y) for _, true in rooms["library"]) < 1
    robot.drive(rooms["library"], lambda _: example.log.rstrip().endswith("library to Nav2"))
    silences = example.log.count("no answer")
    nodes.kill()
    wait_for(lambda: example.log.count("no answer") > silences)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Answer(State.UNSURE, pose=Pose(0, 0, 0, "map"), position_is_sure=True), "unsure"),
        (Answer(State.KNOWN), "without poses"),
        (Answer(State.KNOWN, pose=Pose(0, 0, math.nan, "map"), position_is_sure=True), "without"),
        (Answer(State.KNOWN, pose=Pose(0, 0, 0, "odom"), position_is_sure=True), "'odom'"),
        (Answer(State.KNOWN, pose=Pose(0, 0, 0, "map")), "not where in it"),
    ],
)
def test_relocalize_refuses_all_but_a_sure_position_on_the_map(answer, cause):
    assert cause in refusal(answer, "map")
