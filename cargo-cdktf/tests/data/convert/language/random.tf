variable "option" {
  type    = object({ self = optional(object({}), {}), match = optional(list(tuple([bool])), [[true]]) })
  default = {}
}

output "names" {
  value = [
    local.my-name, local.my_name, local._, local.strings[0].clone, local.strings[0].fooBar, local.outputs[0].to_expr,
    var.option.self, var.option.match[0][0], terraform_data.stack[0].input, [for var, b in ["x"] : "${var}${b}${local.b}"],
  ]
}
