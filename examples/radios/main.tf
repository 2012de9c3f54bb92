terraform {
  required_providers { rh = { source = "terraform.local/local/rh" } }
}

provider "rh" { applying = terraform.applying }

variable "node" {
  description = "The name of a joined agent."
  type        = string
}

variable "stations" {
  description = "What to receive. Each gets a waveform."
  type        = map(object({ center_frequency = number, sample_rate = number }))
  default = {
    fm   = { center_frequency = 101.1e6, sample_rate = 2.4e6 }
    wifi = { center_frequency = 2437e6, sample_rate = 20e6 }
  }
}

resource "rh_node" "host" {
  name       = var.node
  thresholds = { ignore = true } # take work, however busy the machine is
}

# These two are imaginary. A real radio has args such as "driver=rtlsdr,serial=0001",
# which rh-agent discover prints, and needs no tuners, as its node probes them.
resource "rh_radio" "rtl" {
  name   = "rtl"
  node   = rh_node.host.name
  args   = "imaginary=rtl"
  tuners = { rx0 = { min_frequency = 24e6, max_frequency = 1766e6, max_sample_rate = 3.2e6 } }
}

resource "rh_radio" "hackrf" {
  name   = "hackrf"
  node   = rh_node.host.name
  args   = "imaginary=hackrf"
  tuners = { rx0 = { min_frequency = 1e6, max_frequency = 6e9, max_sample_rate = 20e6 } }
}

resource "rh_waveform" "station" {
  for_each   = var.stations
  name       = each.key
  depends_on = [rh_radio.rtl, rh_radio.hackrf]
  components = {
    rx = {
      # This stands in for a receiver, and only says what it would open.
      command = [
        "sh", "-c", "echo opening $0 at $1 Hz and $2 samples a second; exec sleep infinity",
        "$(RH_TUNER_MAIN_ARGS)", "$(RH_TUNER_MAIN_CENTER_FREQUENCY)", "$(RH_TUNER_MAIN_SAMPLE_RATE)",
      ]
      tuners = { main = each.value }
    }
  }
}

output "radios" { value = { for name, waveform in rh_waveform.station : name => waveform.tuner_placement["rx.main"] } }
