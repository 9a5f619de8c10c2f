<launch>
  <arg name="bag" description="The bag to play in place of the robot."/>
  <arg name="rate" default="1.0" description="Times the recorded speed; 0 is as fast as answers come, and drops nothing."/>
  <arg name="loop" default="false" description="Start again at the end."/>
  <arg name="rviz" default="false" description="Show the match and the places in RViz."/>
  <arg name="teach" default="false" description="Also play the bag's teach topic, which adds views to the model."/>
  <arg name="image" default="" description="The bag's camera topic, if it has several."/>
  <arg name="teach_pose" default="" description="The bag's pose topic; by default /tf, or else its only one."/>
  <arg name="model" default="~/.ros/placerec/model.placerec" description="The model file."/>
  <arg name="preset" default="" description="The method; by default the model's own, or robust."/>
  <arg name="config" default="$(find-pkg-share placerec_ros)/config/placerec.yaml" description="A YAML file of parameters."/>
  <arg name="namespace" default="" description="Puts the nodes under /NAMESPACE/placerec."/>
  <arg name="use_sim_time" default="true" description="Take the time from the bag."/>
  <arg name="split" default="false" description="One process per node instead of one for all."/>

  <!-- First, because if RViz is missing, launch fails and leaves what it has started running. -->
  <group if="$(var rviz)">
    <push-ros-namespace namespace="$(var namespace)"/>
    <push-ros-namespace namespace="placerec"/>
    <node pkg="rviz2" exec="rviz2" args="-d $(find-pkg-share placerec_ros)/config/placerec.rviz">
      <param name="use_sim_time" value="$(var use_sim_time)"/>
      <remap from="/placerec/match" to="match"/>
      <remap from="/placerec/markers" to="markers"/>
      <remap from="/placerec/pose" to="pose"/>
    </node>
  </group>

  <!-- The bag plays on placerec's own topics, never on those of a robot that may be running. -->
  <group>
    <include file="$(dirname)/placerec.launch.xml">
      <arg name="image" value="image"/>
      <arg name="teach_pose" value="teach_pose"/>
    </include>
  </group>

  <group>
    <push-ros-namespace namespace="$(var namespace)"/>
    <push-ros-namespace namespace="placerec"/>
    <node pkg="placerec_ros" exec="placerec_replay" output="screen">
      <param name="bag" value="$(var bag)" type="str"/>
      <param name="rate" value="$(var rate)"/>
      <param name="loop" value="$(var loop)"/>
      <param name="teach" value="$(var teach)"/>
      <param name="topic" value="$(var image)" type="str"/>
      <param name="pose_topic" value="$(var teach_pose)" type="str"/>
      <param name="config" value="$(var config)" type="str"/>
    </node>
  </group>
</launch>
