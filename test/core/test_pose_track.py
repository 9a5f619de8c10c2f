import math

import pytest

from placerec_ros.core.pose_track import MOST_POSES, PoseTrack
from placerec_ros.core.views import Pose


def track_of(*rows):
    track = PoseTrack()
    for stamp, *pose in rows:
        track.add(stamp, Pose(*pose))
    return track


def test_heading_is_interpolated_the_short_way_round():
    pose = track_of((0, 0, 0, 3.0, "map"), (0.1, 0.1, 0, -3.0, "map")).at(0.05)
    assert (pose.x, abs(pose.yaw), pose.frame_id) == (0.05, pytest.approx(math.pi), "map")


def test_sparse_pose_holds_while_the_robot_stands():
    track = track_of(*((second, second / 4, 0, 0) for second in range(6)), (600, 1.5, 0, 0))
    assert track.at(300).x == 1.25
    assert track.at(9000).x == 1.5


@pytest.mark.parametrize(("period", "step"), [(0.05, 0.05), (0.5, 0.0)])
def test_dense_pose_does_not_outlive_its_topic(period, step):
    track = track_of(*((n * period, n * step, 0, 0) for n in range(21)))
    assert track.at(20 * period + 0.1)
    assert track.at(20 * period + 2) is None


def test_nothing_is_invented_across_a_jump_or_before_the_first_pose():
    track = track_of((10, 0, 0, 0), (12, 30, 0, 0))
    assert [track.at(stamp) for stamp in (5, 11)] == [None, None]
    assert track.at(11.9).x == 30


def test_poses_of_two_frames_are_not_mixed():
    assert track_of((0, 0, 0, 0, "odom"), (0.1, 0.5, 0, 0, "map")).at(0.04) == Pose(0, 0, 0, "odom")


def test_looping_bag_forgets_the_last_round():
    assert track_of((50, 9, 0, 0), (0, 1, 0, 0)).at(50).x == 1


def test_old_poses_are_dropped():
    track = track_of(*((n, 0, 0, 0) for n in range(2 * MOST_POSES)))
    assert track.at(1) is None
    assert track.at(2 * MOST_POSES - 2)
