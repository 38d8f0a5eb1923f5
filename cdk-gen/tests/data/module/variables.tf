variable "name" {
  description = <<-TEXT
    What to call it: one of [a, b] or <name>.

        panic!()
  TEXT
  type        = string
}

variable "untyped" {}

variable "nothing" {
  type    = string
  default = null
}

variable "listeners" {
  type = list(object({
    # A comment inside a type.
    port     = number /* and another */
    protocol = optional(string, "tcp")
    health = optional(object({
      path     = string
      interval = optional(number, 30)
    }))
  }))
}

variable "disks" {
  type    = map(object({ size = number, type = optional(string) }))
  default = {}
}

variable "routes" {
  type    = map(list(object({ to = string })))
  default = {}
}

variable "pair" {
  type    = tuple([string, number])
  default = ["a", 1]
}

variable "zones" {
  type    = set(string)
  default = []
}

variable "type" {
  type    = string
  default = "plain"
}

variable "add-to" {
  type    = bool
  default = false
}

variable "password" {
  type      = string
  default   = "unset"
  sensitive = true
}

variable "token" {
  type      = string
  default   = null
  ephemeral = true
}

variable "replicas" {
  type = string
}
