locals {
  queues = [{ name = "mail", size = 10 }, { name = "jobs", size = 200 }]
}

resource "terraform_data" "queue" {
  for_each = { for queue in local.queues : queue.name => queue }
  input    = each.value.size
}

resource "terraform_data" "zone" {
  for_each = toset(["a", "b"])
  input    = each.key
}

output "zones" {
  value = keys(terraform_data.zone)
}
