# Each provider has all the classes and traits that it may, and each inventory sets all its numbers.
resource "rh_node" "large" {
  name = "node-00000"
  resource_providers = { for p in range(local.size) : "card${p}" => {
    traits = [for t in range(64) : "TRAIT_${t}"]
    inventories = { for c in range(32) : "CLASS_${c}" => {
      total = 100 + p, reserved = 1, min_unit = 2, max_unit = 50, step_size = 2, allocation_ratio = 1.5
    } }
  } }
}
