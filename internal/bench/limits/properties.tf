# Properties have no limit of their own but that of a request, which 1,000 components reach with 40 long ones each.
resource "rh_waveform" "large" {
  depends_on  = [rh_node.fleet]
  name        = "large"
  settle_time = "1ms"
  components  = { for c in range(local.size) : "c${c}" => { command = ["/usr/bin/stage"] } }
  properties  = { for c in range(local.size) : "c${c}" => { for p in range(40) : "p${p}" => format("%080d", c * p) } }
}
