# Who owns it all.
variable "owner" {
  description = "Costs $${5}, \"quoted\""
  type        = string
  validation {
    condition     = length(var.owner) > 1 && var.owner != var.type
    error_message = "The owner ${var.owner} is too short."
  }
}

variable "type" {
  default = "plain"
}

variable "servers" {
  type = list(object({
    name = string
    # Where it listens.
    port    = optional(number, 80)
    type    = optional(string)
    Tags    = optional(map(string), {})
    disk    = optional(object({ size = optional(number, 10), labels = optional(set(string)) }), {})
    extra   = optional(any)
    enabled = optional(bool, true)
  }))
  default = [{ name = "a", Tags = { Team = "x" } }, { name = "b", port = "8080", enabled = false }]
}

variable "zones" {
  type    = set(string)
  default = ["z2", "z1"]
}

variable "pair" {
  type    = tuple([string, number])
  default = ["a", 60 * 60]
}

variable "ports" {
  type     = map(list(number))
  default  = { http = [80, 8080], none = [] }
  nullable = false
}

variable "anything" {
  type    = any
  default = { list = [1, "two", null], nested = { deep = true } }
}

variable "nothing" {
  type    = list(string)
  default = null
}

variable "password" {
  type      = string
  sensitive = true
  default   = "hunter2"
}

variable "token" {
  type      = string
  ephemeral = true
  default   = "t"
}

variable "copies" {
  type = number
}
