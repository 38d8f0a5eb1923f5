terraform {
  required_providers {
    random = { source = "hashicorp/random" }
  }
}

variable "name" {
  type = string
}

variable "settings" {
  type = object({ port = optional(number, 1) })
}

variable "rules" {
  type    = list(object({ from = number, note = optional(string) }))
  default = []
}

variable "peer" {
  default = null
}

resource "random_pet" "name" {}

resource "local_file" "config" {
  filename = "${path.module}/${var.name}.json"
  content  = jsonencode([var.settings, var.rules, random_pet.name.id])
}

output "file" {
  value = local_file.config.filename
}

output "name" {
  value = var.name
}

output "peer" {
  value = var.peer
}
