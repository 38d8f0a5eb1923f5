# One call of each function whose result depends on the types of its arguments.
variable "names" {
  type    = list(string)
  default = ["b", "a", "b"]
}

variable "sizes" {
  type    = map(number)
  default = { a = 1, b = 2 }
}

output "of_lists" {
  value = {
    chunks   = upper(chunklist(var.names, 2)[0][0])
    first    = upper(coalesce(var.names[0], "none"))
    filled   = upper(coalescelist(var.names, ["none"])[0])
    twice    = upper(concat(var.names, var.names)[0])
    found    = contains(var.names, "a") && index(var.names, "a") < length(var.names)
    distinct = upper(element(reverse(distinct(var.names)), 3))
    flat     = upper(one(slice(flatten([var.names, var.names]), 0, 1)))
    matched  = upper(matchkeys(var.names, var.names, ["a"])[0])
    lines    = formatlist("%s!", tolist(var.names))
    text     = format("%s and %d", var.names[0], 2)
    tried    = upper(try(var.names[7], var.names[8], "none"))
    plain    = upper(nonsensitive(sensitive(var.names[0])))
  }
}

output "of_sets" {
  value = {
    both    = setintersection(toset(var.names), toset(["a"]))
    either  = setunion(toset(var.names), toset(["c"]))
    without = setsubtract(var.names, ["a"])
    pairs   = setproduct(var.names, [1])
  }
}

output "of_maps" {
  value = {
    key    = upper(keys(var.sizes)[0])
    value  = values(tomap(var.sizes))[0] + lookup(merge(var.sizes, var.sizes), "c", 3)
    zipped = upper(zipmap(["x", "y", "z"], var.names)["x"])
  }
}
