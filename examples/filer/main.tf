terraform {
  required_providers { rh = { source = "terraform.local/local/rh" } }
}

provider "rh" { applying = terraform.applying }

variable "node" {
  description = "The name of a joined agent."
  type        = string
}

variable "mount" {
  description = "Where slowfs is mounted on that node."
  type        = string
}

resource "rh_node" "host" {
  name       = var.node
  thresholds = { ignore = true } # so that only the filer holds jobs back
}

resource "rh_filer" "slow" {
  name     = "slow"
  path     = var.mount
  min_jobs = 2
  period   = "1s"
  preempt  = true
}

resource "rh_waveform" "writers" {
  name  = "writers"
  nodes = [rh_node.host.name]
  components = {
    writer = {
      source   = "${path.module}/bin/writer"
      command  = ["./writer", "${var.mount}/$(RH_REPLICA_INDEX).out"]
      replicas = 40
      restart  = "never"
      filers   = [rh_filer.slow.name]
    }
  }
}
