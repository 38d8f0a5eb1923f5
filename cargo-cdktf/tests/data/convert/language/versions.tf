terraform {
  required_version = ">= 1.11"
  required_providers {
    local  = { source = "hashicorp/local", version = "~> 2.5" }
    random = "~> 3.6"
    tls    = { source = "hashicorp/tls" }
  }
}

# A second configuration.
provider "random" {
  alias = "other"
}
