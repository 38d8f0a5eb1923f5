variable "number" {
  type = number
}

resource "terraform_data" "port" {
  input = var.number
}

output "id" {
  value = terraform_data.port.id
}
