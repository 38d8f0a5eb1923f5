locals {
  # The machines.
  vm_configs = [
    { name = "alpha", cpus = 2, tags = ["web"], extra = null },
    # The large one.
    { name = "bravo.eu", cpus = 16, tags = [], extra = { spot = true } },
  ]
  ports = { http = 80, https = 443 }
}

variable "teams" {
  type    = set(string)
  default = ["a"]
}

resource "terraform_data" "vm" {
  for_each = { for v in local.vm_configs : v["name"] => v }
  input    = { name = each.value.name, key = each.key, cores = each.value["cpus"] * 2, all = each.value }
}

resource "local_file" "vm" {
  for_each = { for v in local.vm_configs : v["name"] => v }
  filename = "${path.module}/${each.key}.txt"
  content  = "${terraform_data.vm[each.key].id} ${join(",", each.value.tags)} ${try(each.value.extra.spot, false)}"
}

resource "random_pet" "zone" {
  for_each = toset(["a", "b"])
  prefix   = each.value
}

module "port" {
  source   = "./port"
  for_each = local.ports
  number   = each.value
}

resource "terraform_data" "keys_only" {
  for_each = local.ports
  input    = each.key
}

# These three cannot become Rust loops.
resource "terraform_data" "from_variable" {
  for_each = var.teams
}

resource "terraform_data" "awaited" {
  for_each = toset(["x"])
}

resource "terraform_data" "clashing" {
  for_each   = toset(["a.b", "ab"])
  depends_on = [terraform_data.awaited]
}

output "ids" {
  value = { for name, vm in terraform_data.vm : name => vm.id }
}

output "ports" {
  value = [module.port["http"].id, local.ports]
}

output "files" {
  value = [for file in local_file.vm : file.filename]
}
