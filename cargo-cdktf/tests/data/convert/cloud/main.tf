terraform {
  backend "s3" {
    bucket                      = "states"
    region                      = "us-east-1"
    use_path_style              = true
    skip_credentials_validation = true
    skip_metadata_api_check     = true
    skip_requesting_account_id  = true
  }
}

provider "aws" {
  region                      = "us-east-1"
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true

  default_tags {
    tags = { Owner = "ops" }
  }
}

resource "aws_security_group" "web" {
  name = "web"

  # With no blocks, the rule below is not this resource's to remove.
  dynamic "ingress" {
    for_each = []
    content {
      from_port = ingress.value
      to_port   = ingress.value
      protocol  = local.never_declared
    }
  }

  egress {
    from_port   = 53
    to_port     = 53
    protocol    = "udp"
    cidr_blocks = ["10.0.0.0/8"]
  }

  dynamic "egress" {
    for_each = [80, 443]
    content {
      from_port   = egress.value
      to_port     = egress.value
      protocol    = "tcp"
      cidr_blocks = ["10.0.0.0/8"]
    }
  }
}

resource "aws_vpc_security_group_ingress_rule" "ssh" {
  security_group_id = aws_security_group.web.id
  ip_protocol       = "tcp"
  from_port         = 22
  to_port           = 22
  cidr_ipv4         = "10.0.0.0/8"
}

data "aws_iam_policy_document" "nested" {
  for_each = { reader = { s3 = ["a", "b"] } }

  dynamic "statement" {
    for_each = each.value
    content {
      actions = ["${statement.key}:Get*"]
      dynamic "condition" {
        for_each = statement.value
        content {
          test     = "StringEquals"
          variable = "${each.key}:${statement.key}:${condition.key}"
          values   = [condition.value]
        }
      }
    }
  }
}

data "aws_region" "current" {}

resource "terraform_data" "policy" {
  # `name` is deprecated.
  input = [data.aws_iam_policy_document.nested["reader"].json, data.aws_region.current.name]
}
