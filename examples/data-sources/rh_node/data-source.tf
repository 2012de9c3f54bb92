data "rh_node" "red" {
  name = "red-1"
}

output "free_cores" {
  value = data.rh_node.red.utilization.maximum - data.rh_node.red.utilization.subscribed
}
