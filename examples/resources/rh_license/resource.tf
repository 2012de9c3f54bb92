resource "rh_license" "decoder" {
  name  = "decoder"
  total = 12
}
