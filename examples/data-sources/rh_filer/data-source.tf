data "rh_filer" "fs1" {
  name = "fs1"
}

output "queued" {
  value = data.rh_filer.fs1.queued
}
