resource "rh_node" "fleet" {
  count = 20
  name  = format("node-%05d", count.index)
}
