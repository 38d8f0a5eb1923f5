variable "owners" {
  type    = list(string)
  default = []
}

resource "tls_cert_request" "site" {
  private_key_pem = tls_private_key.site.private_key_pem
  dynamic "subject" {
    for_each = var.owners
    content {
      common_name  = local.forgotten
      organization = "${local.forgotten}-${random_pet.gone.id}"
      locality     = uper(subject.value)
    }
  }
}

resource "tls_private_key" "site" { algorithm = "ED25519" }
