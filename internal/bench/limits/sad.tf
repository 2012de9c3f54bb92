resource "rh_waveform" "large" {
  depends_on = [rh_node.real]
  name       = "large"
  sad_file   = "/chain.sad.xml"
}
