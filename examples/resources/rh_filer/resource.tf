resource "rh_filer" "fs1" {
  name    = "fs1"
  path    = "/mnt/fs1/probe"
  limits  = [5, 10, 18]
  preempt = true
}
