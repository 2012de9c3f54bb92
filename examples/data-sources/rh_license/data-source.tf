data "rh_license" "decoder" {
  name = "decoder"
}

output "decoders_in_use" {
  value = data.rh_license.decoder.used
}
