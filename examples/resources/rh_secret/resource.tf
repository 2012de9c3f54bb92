variable "password" {
  type      = string
  ephemeral = true
}

resource "rh_secret" "db" {
  name             = "db"
  value_wo         = var.password
  value_wo_version = 1
}

resource "rh_waveform" "archive" {
  name = "archive"
  components = {
    upload = {
      command = ["/usr/local/bin/upload"]
      secrets = { DB_PASSWORD = rh_secret.db.ref }
    }
  }
}
