terraform {
  required_providers {
    rh = { source = "terraform.local/local/rh" }
  }
}

provider "rh" {
  endpoint   = "https://red-1.example.com:7421"
  token_file = pathexpand("~/.config/rh/operator.token")
  applying   = terraform.applying
}
