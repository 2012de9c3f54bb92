terraform {
  required_providers {
    rh = { source = "terraform.local/local/rh" }
  }
}
provider "rh" {
applying = terraform.applying
}
resource "rh_node" "a" {
  name       = "a"
  cpu_cores  = 4
  thresholds = { cpu_idle = -1 }
  labels = { pod = "1" }
resource_providers = { card = { inventories = { VF = { total = 2 } } } }
}
resource "rh_hostcollocation_reservation" "front" {
			name      = "front"
			cpu_cores = 1
			nodes     = [rh_node.a.name]
		}
		resource "rh_filer" "fs" {
			name            = "fs"
			latency_command = ["echo", "1"]
		}
		resource "rh_license" "decoder" {
			name  = "decoder"
			total = 2
		}
resource "rh_waveform" "w" {
 name = "w"
 components = {
x = {
 command = ["sleep", "3600"]
 source = "app"
env = { BAND = "fm" }
resources = { VF = 1 }
collocation = "g"
}
y = {
 command = ["sleep", "3600"]
 replicas = 2
filers = [rh_filer.fs.name]
licenses = { (rh_license.decoder.name) = 1 }
}
z = {
 command = ["sleep", "3600"]
 cpu_cores = 0.5
}
}
collocations = { g = { reservation = rh_hostcollocation_reservation.front.name } }
connections = { c = { from = "x.out", to = "z.in" } }
nodes = [rh_node.a.name]
settle_time = "50ms"
}