terraform {
  required_version = ">= 1.9"
}

variable "servers" {
  description = "What to run."
  type = map(object({
    port = optional(number, 80) # Where it listens.
    tags = optional(list(string))
  }))
  default = { web = {} }

  validation {
    condition     = length(var.servers) > 0
    error_message = "Name a server."
  }
}

# Refers to a resource further down.
output "ports" {
  value = { for name, server in terraform_data.server : name => server.input }
}

resource "terraform_data" "server" {
  for_each   = var.servers
  input      = each.value.port > 1024 ? "high" : "low"
  depends_on = [terraform_data.Default]

  lifecycle {
    ignore_changes = [triggers_replace]
  }
}

# As a construct id, this name would be left out of the address.
resource "terraform_data" "Default" {}

moved {
  from = terraform_data.host["web"]
  to   = terraform_data.server["web"]
}
