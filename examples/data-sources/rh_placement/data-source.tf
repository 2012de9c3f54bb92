data "rh_placement" "growth" {
  without_nodes = ["red-1"]
  waveforms = {
    survey = {
      strategy   = "spread"
      components = { scanner = { cpu_cores = 1.5, replicas = 8 } }
    }
  }
}

check "room_to_lose_a_node" {
  assert {
    condition     = data.rh_placement.growth.fits
    error_message = data.rh_placement.growth.reason
  }
}
