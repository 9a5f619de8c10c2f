<?xml version="1.0" encoding="UTF-8"?>
<!-- On loopback a new process is found at the next announcement, by default up to 3 s later.
     Data goes by UDP, as the nodes' does: a killed process can block a shared-memory port. -->
<profiles xmlns="http://www.eprosima.com">
  <participant profile_name="quick_discovery" is_default_profile="true">
    <rtps>
      <defaultUnicastLocatorList><locator><udpv4/></locator></defaultUnicastLocatorList>
      <builtin>
        <discovery_config>
          <leaseAnnouncement><sec>0</sec><nanosec>200000000</nanosec></leaseAnnouncement>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>
</profiles>
