<launch>
  <arg name="image" default="image" description="The camera's topic, such as /camera/image_raw."/>
  <arg name="teach_pose" default="teach_pose" description="The robot's pose, such as /amcl_pose."/>
  <arg name="model" default="~/.ros/placerec/model.placerec" description="The model file."/>
  <arg name="preset" default="" description="The method; by default the model's own, or robust."/>
  <arg name="config" default="$(find-pkg-share placerec_ros)/config/placerec.yaml" description="A YAML file of parameters."/>
  <arg name="namespace" default="" description="Puts the nodes under /NAMESPACE/placerec."/>
  <arg name="use_sim_time" default="false" description="Take the time from /clock."/>
  <arg name="split" default="false" description="One process per node instead of one for all."/>

  <group>
    <push-ros-namespace namespace="$(var namespace)"/>
    <push-ros-namespace namespace="placerec"/>
    <set_remap from="image" to="$(var image)"/>
    <set_remap from="teach_pose" to="$(var teach_pose)"/>

    <node unless="$(var split)" pkg="placerec_ros" exec="placerec" args="run" output="screen">
      <param name="model" value="$(var model)" type="str"/>
      <param name="config" value="$(var config)" type="str"/>
      <param name="preset" value="$(var preset)" type="str"/>
      <param name="use_sim_time" value="$(var use_sim_time)"/>
    </node>

    <group if="$(var split)">
      <node pkg="placerec_ros" exec="placerec_camera" output="screen">
        <param name="model" value="$(var model)" type="str"/>
        <param name="config" value="$(var config)" type="str"/>
        <param name="use_sim_time" value="$(var use_sim_time)"/>
      </node>
      <node pkg="placerec_ros" exec="placerec_projector" output="screen">
        <param name="model" value="$(var model)" type="str"/>
        <param name="config" value="$(var config)" type="str"/>
        <param name="use_sim_time" value="$(var use_sim_time)"/>
      </node>
      <node pkg="placerec_ros" exec="placerec_classifier" output="screen">
        <param name="model" value="$(var model)" type="str"/>
        <param name="config" value="$(var config)" type="str"/>
        <param name="use_sim_time" value="$(var use_sim_time)"/>
      </node>
      <node pkg="placerec_ros" exec="placerec_trainer" output="screen">
        <param name="model" value="$(var model)" type="str"/>
        <param name="config" value="$(var config)" type="str"/>
        <param name="preset" value="$(var preset)" type="str"/>
        <param name="use_sim_time" value="$(var use_sim_time)"/>
      </node>
    </group>
  </group>
</launch>
