locals {
  replaced = "overridden"
}

resource "tls_cert_request" "static" {
  subject {
    common_name = "override.example.com"
  }
}

resource "local_file" "counted" {
  lifecycle {
    create_before_destroy = false
  }
}

variable "zones" {
  default = ["z2", "z1", "z0"]
}
