################################################################################
# One name for several types
################################################################################

resource "random_pet" "shared" {
  provider = random.other
  length   = "2" # a string, which Terraform converts
  keepers  = { owner = var.owner, size = local.n }
}

resource "random_id" "shared" {
  byte_length = 4
  depends_on  = [random_pet.shared, module.single]
}

resource "terraform_data" "shared" {
  input = "shared"
}

data "local_file" "shared" {
  filename = "${path.module}/templates/motd.tftpl"
}

locals {
  shared   = random_pet.shared.id
  motd     = "templates/motd.tftpl"
  greeting = "hello $${who}"
  replaced = "by the override file"
}

resource "terraform_data" "Default" {
  input = local.replaced
}

resource "terraform_data" "café" {
  input = data.local_file.shared.content
}

/* Files, at paths that the state has. */
resource "local_file" "counted" {
  count    = var.copies
  filename = "${path.module}/out/${count.index}.txt"
  content  = "${local.shared} ${count.index}"

  lifecycle {
    create_before_destroy = true
    # Someone else sets these.
    ignore_changes       = [file_permission, "directory_permission"]
    replace_triggered_by = [random_id.shared.hex]
    precondition {
      condition     = var.copies > 0
      error_message = "None."
    }
    postcondition {
      condition     = self.content != ""
      error_message = "${self.filename} is empty."
    }
  }
}

resource "local_sensitive_file" "bare" {
  filename = "secret.txt"
  content  = var.password
}

resource "null_resource" "zoned" {
  for_each = var.zones
  triggers = { zone = each.key, same = each.value, first = local_file.counted[0].id }

  lifecycle {
    ignore_changes = [triggers["same"], triggers.first]
  }
  connection {
    host = "localhost"
    port = 22
  }
  provisioner "local-exec" {
    command     = "test -f templates/motd.tftpl && test -n \"$ZONE\""
    environment = { ZONE = self.triggers.zone }
    interpreter = ["sh", "-c"]
    on_failure  = fail
  }
  provisioner "local-exec" {
    when    = destroy
    command = "echo ${each.key}"
    quiet   = true
  }
}

resource "null_resource" "never" {
  count = 0
  lifecycle {
    ignore_changes  = all
    prevent_destroy = true
  }
  connection {
    host = "localhost"
    type = "ssh"
    user = "root"
  }
  provisioner "remote-exec" {
    inline = ["true"]
    connection {
      host = "localhost"
    }
  }
  provisioner "file" {
    source      = "templates/motd.tftpl"
    destination = "/etc/motd"
    connection {
      host = self.id
    }
  }
}

resource "tls_private_key" "this" {
  algorithm = "ED25519"
}

resource "tls_cert_request" "static" {
  private_key_pem = tls_private_key.this.private_key_pem
  subject {
    common_name = "example.com"
  }
}

resource "tls_cert_request" "dynamic" {
  for_each        = { for s in var.servers : s.name => s }
  private_key_pem = tls_private_key.this.private_key_pem
  dns_names       = ["${each.key}.example.com"]

  dynamic "subject" {
    for_each = each.value.enabled ? [each.value] : []
    iterator = server
    content {
      common_name  = "${server.value.name}-${server.key}"
      organization = lookup(server, "key", "")
    }
  }
}

module "service" {
  source   = "./modules/service"
  for_each = { front = 80, back = 8080 }

  name     = each.key
  settings = { port = each.value }
  rules    = [{ from = 1 }, { from = 2, note = "two" }]
  providers = {
    random = random.other
  }
}

module "single" {
  source   = "./modules/service"
  name     = "single"
  settings = var.servers[0]
}

# These two read each other's outputs, which Terraform allows.
module "ping" {
  source   = "./modules/service"
  name     = "ping"
  settings = {}
  peer     = module.pong.name
}

module "pong" {
  source   = "./modules/service"
  name     = "pong"
  settings = {}
  peer     = module.ping.name
}

ephemeral "random_password" "session" {
  length = 8 + length(var.token)
}

action "local_command" "announce" {
  config {
    command   = "echo"
    arguments = [var.owner]
  }
}

resource "terraform_data" "announced" {
  lifecycle {
    action_trigger {
      events    = [after_create]
      actions   = [action.local_command.announce]
      condition = local.yes
    }
  }
}

import {
  to = random_integer.adopted
  id = "5,1,9"
}

resource "random_integer" "adopted" {
  min = 1
  max = 9
}

import {
  for_each = { a = 2, b = 3 }
  to       = random_integer.many[each.key]
  id       = "${each.value},1,9"
}

resource "random_integer" "many" {
  for_each = toset(["a", "b"])
  min      = 1
  max      = 9
}

moved {
  from = random_pet.old["a"]
  to   = random_pet.shared
}

removed {
  from = random_pet.gone
  lifecycle {
    destroy = false
  }
}

check "plain" {
  assert {
    condition     = local.n == 7
    error_message = "Not seven."
  }
}

# The last word.
