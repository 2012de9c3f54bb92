resource "rh_node" "red" {
  name              = "red-1"
  deployer_requires = { color = "RED", rank = "15" }
  thresholds        = { cpu_idle = 20 }
}
