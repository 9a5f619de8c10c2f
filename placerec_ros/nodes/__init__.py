"""The ROS nodes: messages in, one core call, messages out."""
