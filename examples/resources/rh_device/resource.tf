resource "rh_device" "usrp" {
  name       = "usrp"
  node       = rh_node.red.name
  spd_file   = "/devices/rh/USRP_UHD/USRP_UHD.spd.xml"
  properties = { device_rx_gain_global = 20 }
}

# All the devices and services of a REDHAWK node, except for its GPP.
resource "rh_device" "blue" {
  name     = "blue"
  node     = "blue"
  dcd_file = "/nodes/blue/DeviceManager.dcd.xml"
}
