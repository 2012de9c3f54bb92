terraform {
  required_providers {
    rh = { source = "terraform.local/local/rh" }
  }
}

# The endpoint and the token come from RH_ENDPOINT and RH_TOKEN_FILE.
provider "rh" {
  applying = terraform.applying
}

variable "tone_hz" {
  description = "The tone that the source transmits."
  default     = 1000
}

variable "demod_cores" {
  description = "The CPU floor of the demodulator."
  default     = 1
}

variable "recorder_color" {
  description = "The color of the node that the recorder needs."
  default     = "GREEN"
}

# The demo's three agents share one machine, so each is given a size, and told
# not to count the others' load. On real nodes, leave both out.
resource "rh_node" "fleet" {
  for_each = { red-1 = "RED", red-2 = "RED", green-1 = "GREEN" }

  name              = each.key
  deployer_requires = { color = each.value }
  cpu_cores         = 4
  thresholds        = { cpu_idle = -1 }
}

resource "rh_hostcollocation_reservation" "front" {
  name            = "front"
  cpu_cores       = 2
  device_requires = { color = "RED" }
  depends_on      = [rh_node.fleet]
}

resource "rh_waveform" "fm" {
  name  = "fm"
  nodes = [for node in rh_node.fleet : node.name]

  components = {
    record = {
      source          = "${path.module}/bin/record"
      command         = ["./record", "--in", "$(RH_PORT_IN)", "--file", "audio.wav"]
      device_requires = { color = var.recorder_color }
      memory_mb       = 64
      start_order     = 1
    }
    demod = {
      source          = "${path.module}/bin/demod"
      command         = ["./demod", "--in", "$(RH_PORT_IQ)", "--out", "$(RH_PORT_AUDIO)"]
      device_requires = { color = "RED" }
      cpu_cores       = var.demod_cores
      start_order     = 2
    }
    source = {
      source      = "${path.module}/bin/source"
      command     = ["./source", "--out", "$(RH_PORT_IQ)"]
      collocation = "front"
      start_order = 3
    }
  }

  collocations = {
    front = { reservation = rh_hostcollocation_reservation.front.name }
  }

  connections = {
    iq    = { from = "source.iq", to = "demod.iq" }
    audio = { from = "demod.audio", to = "record.in" }
  }

  properties = {
    source = { tone_hz = var.tone_hz }
  }
}

output "placement" {
  value = rh_waveform.fm.placement
}
