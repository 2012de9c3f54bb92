list "rh_waveform" "running" {
  provider = rh

  config {
    managed = false
  }
}
