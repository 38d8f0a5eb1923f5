variable "pools" {
  type = list(map(any))
  default = [
    { name = "small", size = 1 },
    { name = "large", size = 8, spot = true },
  ]
}

variable "limits" {
  type = object({
    cpu   = optional(number, 2)
    zones = optional(list(string))
    retry = optional(object({ times = optional(number), after = optional(string) }), {})
    owner = optional(object({ team = optional(string), mail = optional(string) }), { team = "web" })
  })
  default = { zones = ["a"] }
}

variable "enabled" {
  type    = bool
  default = true
}

locals {
  settings = merge(jsondecode("{\"prefix\": \"app\"}"), { names = { small = "s" } })
}

resource "terraform_data" "pool" {
  for_each = { for pool in var.pools : pool.name => pool }
  input = {
    name  = "${local.settings.prefix}-${lookup(local.settings.names, each.key, each.value.name)}"
    size  = each.value.size * lookup(var.limits, "cpu", 1)
    price = lookup(each.value, "spot", false) ? "low" : "high"
    whole = each.value
  }
}

resource "terraform_data" "optional" {
  count = var.enabled ? 1 : 0
  input = [upper(local.settings.prefix), lookup(var.limits, "memory", 512), var.limits]
}

resource "terraform_data" "never" {
  count = var.enabled ? 0 : 1
  input = var.enabled ? [] : ["off"]
}
