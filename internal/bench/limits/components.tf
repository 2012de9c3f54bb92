# Each component sends to the next two, so 1,000 have the 2,000 connections that a waveform may.
resource "rh_waveform" "large" {
  depends_on  = [rh_node.fleet]
  name        = "large"
  settle_time = "1ms"
  components  = { for c in range(local.size) : "c${c}" => { command = ["/usr/bin/stage", "${c}"], cpu_cores = 0.5 } }
  connections = { for link in setproduct(range(local.size), [1, 2]) : "c${link[0]}_${link[1]}" => {
    from = "c${link[0]}.out${link[1]}", to = "c${(link[0] + link[1]) % local.size}.in${link[1]}"
  } }
}
