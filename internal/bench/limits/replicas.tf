# 1,000 replicas make nearly the 20,000 connected pairs that a waveform may have.
resource "rh_waveform" "large" {
  depends_on  = [rh_node.fleet]
  name        = "large"
  settle_time = "1ms"
  components = {
    sink   = { command = ["/usr/bin/sink"], cpu_cores = 0.5, replicas = 20 }
    source = { command = ["/usr/bin/source"], cpu_cores = 0.5, replicas = local.size - 20 }
  }
  connections = { samples = { from = "source.out", to = "sink.in" } }
}
