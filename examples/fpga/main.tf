terraform {
  required_providers { rh = { source = "terraform.local/local/rh" } }
}

provider "rh" { applying = terraform.applying }

variable "node" {
  description = "The name of a joined agent."
  type        = string
}

locals {
  # A real command is a program on the node. The stand-in travels as an argument.
  program = ["sh", "-c", file("${path.module}/program-slot"), "program-slot"]

  accelerators = {
    fft = { command = concat(local.program, ["fft.gbs"]), inventories = { FFT_VF = { total = 8 } } }
    fir = { command = concat(local.program, ["fir.gbs"]), inventories = { FIR_VF = { total = 4 } } }
  }
}

resource "rh_node" "host" {
  name       = var.node
  thresholds = { ignore = true } # take work, however busy the machine is
  resource_providers = {
    card0       = { inventories = { FPGA = { total = 1 } } }
    card0_slot0 = { parent = "card0", inventories = { FPGA_SLOT = { total = 1 } }, accelerators = local.accelerators }
    card0_slot1 = { parent = "card0", inventories = { FPGA_SLOT = { total = 1 } }, accelerators = local.accelerators }
    card1       = { inventories = { FPGA = { total = 1 } } }
    card1_slot0 = { parent = "card1", inventories = { FPGA_SLOT = { total = 1 } }, accelerators = local.accelerators }
  }
}

resource "rh_waveform" "channelizer" {
  name  = "channelizer"
  nodes = [rh_node.host.name]
  components = {
    fft = {
      command   = ["sh", "-c", "echo functions $RH_RESOURCE_FFT_VF_UNITS of $RH_RESOURCE_FFT_VF_PROVIDER; exec sleep infinity"]
      replicas  = 2
      resources = { FFT_VF = 3 }
    }
    filter = {
      command   = ["sleep", "infinity"]
      resources = { FIR_VF = 1 }
    }
  }
}

output "allocations" { value = rh_waveform.channelizer.allocations }
