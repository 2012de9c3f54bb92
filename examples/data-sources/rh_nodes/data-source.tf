data "rh_nodes" "joined" {}

# Admits every agent that has joined.
resource "rh_node" "all" {
  for_each = toset(data.rh_nodes.joined.names)
  name     = each.key
}
