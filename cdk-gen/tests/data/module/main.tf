terraform {
  required_providers {
    random = {
      source                = "hashicorp/random"
      configuration_aliases = [random.spare]
    }
  }
}

resource "random_id" "usual" {
  byte_length = 1
}

resource "random_id" "spare" {
  provider    = random.spare
  byte_length = 1
}

output "name" {
  value = var.name
}

output "sizes" {
  value = {
    for name, disk in var.disks : name =>
    disk.size > 100
    ? "large"
    : "small"
  }
}

output "ports" {
  description = "A list output."
  value       = var.listeners[*].port
}

output "password" {
  value     = var.password
  sensitive = true
}

output "inputs" {
  value = {
    untyped   = var.untyped
    nothing   = var.nothing
    listeners = var.listeners
    disks     = var.disks
    routes    = var.routes
    pair      = var.pair
    zones     = var.zones
    type      = var.type
    add_to    = var.add-to
    replicas  = var.replicas
    labels    = var.labels
  }
}
