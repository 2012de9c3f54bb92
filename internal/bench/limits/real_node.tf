resource "rh_node" "real" {
  name       = "bench"
  thresholds = { ignore = true }
}
