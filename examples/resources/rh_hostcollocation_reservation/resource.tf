resource "rh_hostcollocation_reservation" "front" {
  name            = "front"
  cpu_cores       = 3
  device_requires = { color = "RED", rank = "15" }
  nodes           = [rh_node.red.name]
}
