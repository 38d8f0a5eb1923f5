output "resources" {
  description = "What was made."
  value = {
    files    = local_file.counted[*].filename
    services = { for name, service in module.service : name => service.file }
    peers    = [module.ping.peer, module.pong.peer]
    subject  = tls_cert_request.static.subject[0].common_name
    json     = [terraform_data.json.output, tls_cert_request.json.subject[0].common_name]
    adopted  = random_integer.many["b"].result
  }
  depends_on = [null_resource.zoned]

  precondition {
    condition     = local.yes
    error_message = "No."
  }
}

output "password" {
  value     = var.password
  sensitive = true
}

# There is no instance, so there is no secret.
output "no_secret" {
  value = random_password.none[*].result
}

resource "random_password" "none" {
  count  = 0
  length = 8
}
