owner = "ops"
