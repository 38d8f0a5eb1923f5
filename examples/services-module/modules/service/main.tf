terraform {
  required_providers {
    local = {
      source = "hashicorp/local"
    }
  }
}

variable "name" {
  description = "The service's name, which is also that of its file."
  type        = string
}

variable "port" {
  description = "The port on which it listens."
  type        = number
}

variable "file_permission" {
  description = "Who may read the file, in octal."
  type        = string
  default     = "0600"
}

resource "local_file" "config" {
  filename        = "${var.name}.conf"
  content         = "name=${var.name}\nport=${var.port}\n"
  file_permission = var.file_permission
}

output "config_file" {
  description = "The path of the service's file."
  value       = local_file.config.filename
}
