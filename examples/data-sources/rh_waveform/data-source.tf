data "rh_waveform" "fm" {
  name          = "fm"
  metric_filter = ["cores", "memory"]
}

output "cores" {
  value = { for name, component in data.rh_waveform.fm.components : name => component.cores }
}
