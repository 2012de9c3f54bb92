resource "rh_waveform" "fm" {
  name  = "fm"
  nodes = [rh_node.red.name]

  components = {
    demod = {
      source      = "${path.module}/demod"
      command     = ["./demod", "--out", "$(RH_PORT_AUDIO)"]
      collocation = "front"
    }
    record = {
      command         = ["/usr/bin/record", "--in", "$(RH_PORT_IN)"]
      cpu_cores       = 0.5
      memory_mb       = 256
      device_requires = { color = "RED", rank = "15" }
      start_order     = 1
    }
  }

  collocations = { front = { reservation = rh_hostcollocation_reservation.front.name } }
  connections  = { audio = { from = "demod.audio", to = "record.in" } }
  properties   = { demod = { frequency = 101.1e6 } }
}
