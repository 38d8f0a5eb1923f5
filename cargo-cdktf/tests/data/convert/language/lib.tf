# Names that Rust, Cargo or the prelude has a use for. The name of this file is one.
locals {
  null      = "not null"
  stack     = 1
  b         = 2
  fn        = 3
  self      = 4
  Self      = 5
  index     = 6
  my-name   = 7
  my_name   = 8
  _         = 9
  workspace = terraform.workspace
  strings   = [{ type = "a", clone = 1, attr = true, fooBar = 1, foo_bar = 2 }]
  outputs   = [{ to_expr = 1.5 }]
}

resource "terraform_data" "stack" {
  count = 1
  input = [local.null, local.stack, local.b, local.fn, local.self, local.Self, local.index, count.index, local.workspace]
}
