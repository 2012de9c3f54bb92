terraform {
  required_providers { rh = { source = "terraform.local/local/rh" } }
}

provider "rh" { applying = terraform.applying }

variable "nodes" {
  description = "The names of two joined agents that have GNU Radio."
  type        = set(string)
  default     = ["one", "two"]
}

variable "tone_hz" {
  description = "The tone that is transmitted, up to 2500."
  type        = number
  default     = 1000
}

resource "rh_node" "radio" {
  for_each = var.nodes
  name     = each.key
}

resource "rh_waveform" "nbfm" {
  name  = "nbfm"
  nodes = [for node in rh_node.radio : node.name]

  # Long enough for Python to load GNU Radio, so that a node without it fails the apply.
  settle_time = "5s"

  components = {
    transmit = {
      source    = "${path.module}/flowgraph"
      command   = ["/usr/bin/python3", "-B", "transmit.py"]
      cpu_cores = 0.2
      restart   = "always"
    }
    receive = {
      source    = "${path.module}/flowgraph"
      command   = ["/usr/bin/python3", "-B", "receive.py"]
      cpu_cores = 0.2
      restart   = "always"
      not_with  = ["transmit"]
    }
  }

  # GNU Radio's ZeroMQ sinks bind, and its sources connect.
  connections = { iq = { from = "transmit.iq", to = "receive.iq", listen = "from" } }
  properties  = { transmit = { tone_hz = var.tone_hz } }
}

output "placement" { value = rh_waveform.nbfm.placement }
