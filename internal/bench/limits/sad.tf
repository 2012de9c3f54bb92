resource "rh_waveform" "large" {
  depends_on = [rh_node.real]
  name       = "large"
  started    = false
  sad_file   = "${path.module}/dom/chain.sad.xml"
}
