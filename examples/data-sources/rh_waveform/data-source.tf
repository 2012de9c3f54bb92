data "rh_waveform" "fm" {
  name          = "fm"
  metric_filter = ["cores", "memory"]
  measure_flows = true # without this, flows is null
}

output "cores" {
  value = { for name, component in data.rh_waveform.fm.components : name => component.cores }
}

output "bytes_per_second" {
  value = { for name, flow in data.rh_waveform.fm.flows : name => flow.bytes_per_second }
}
