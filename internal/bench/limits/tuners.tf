# Each radio has nearly all the tuners that it may, and a replica takes them all.
resource "rh_radio" "wide" {
  count  = ceil(local.size / 250)
  name   = "wide${count.index}"
  node   = rh_node.real.name
  args   = "driver=bench,serial=${count.index}"
  tuners = { for t in range(250) : "rx${t}" => { min_frequency = 1e6, max_frequency = 1e9 + t * 1e6 } }
}

resource "rh_waveform" "large" {
  depends_on = [rh_radio.wide]
  name       = "large"
  started    = false
  components = {
    receiver = {
      command  = ["/bin/true"]
      replicas = ceil(local.size / 250)
      tuners   = { for t in range(250) : "band${t}" => { center_frequency = 1e9 + t * 1e6 } }
    }
  }
}
