# 1,000 replicas have the 5,000 entries of resources that a waveform may, on a node with 512 providers.
resource "rh_node" "cards" {
  name = "node-00000"
  resource_providers = { for p in range(min(512, ceil(local.size * 0.512))) : "card${p}" => {
    inventories = { for c in range(5) : "CLASS_${c}" => { total = 2 } }
  } }
}

resource "rh_waveform" "large" {
  depends_on  = [rh_node.cards]
  name        = "large"
  settle_time = "1ms"
  components = {
    stage = { command = ["/usr/bin/stage"], cpu_cores = 0.01, replicas = local.size, resources = { for c in range(5) : "CLASS_${c}" => 1 } }
  }
}
