# The node probes this one.
resource "rh_radio" "hackrf" {
  name = "hackrf"
  node = rh_node.red.name
  args = "driver=hackrf"
}

resource "rh_radio" "rtl" {
  name = "rtl"
  node = rh_node.red.name
  args = "driver=rtlsdr,serial=0001"
  tuners = {
    rx0 = { min_frequency = 24e6, max_frequency = 1766e6, max_sample_rate = 2.4e6 }
  }
}
