locals {
  n     = 7
  yes   = true
  names = ["b", "a", "c"]
  by_id = { one = 1, two = 2 }
  limits = {
    small = { cpu = 1, burst = false, zones = ["a"] } # the cheap one
    large = { cpu = 8, burst = true, zones = [] }
  }
  größe = "groß"
}

output "literals" {
  value = [
    null, true, -3, 1.50, 1e3, 0.1, 9007199254740993, 3000000000, 123456789012345678901234567890, 3.14159265358979323846, local.größe,
    # Text stays text.
    "tab\t \"q\" \\ \u00e9 é 日本 {braces} $${x} %%{y} # no comment", [], {}, [[]], [1, "a"], [null, "a"], ["a", null],
    { "a b" = 1, (local.names[0]) = 2, "${local.n}x" = 3, 4 = 5, null = 6, twice = 1, "twice" = 2 },
  ]
}

output "operators" {
  value = [
    1 + 2 * local.n, (1 + 2) * local.n, local.n - (3 - 1), 10 - local.n - 1, 9 / 2, local.n % 4, -local.n + 1,
    -(local.n + 1), "2" + local.n, !local.yes || local.yes, !(local.yes && false), local.yes || false && false,
    local.n > 3 == local.yes, local.n <= 7, 3 >= local.n, local.n < 1, local.n == "7", "a" != local.names[1],
    var.ports.none == [], local.names == ["b", "a", "c"], null == var.nothing, var.anything.nested != null,
  ]
}

output "conditionals" {
  value = [
    local.yes ? 1 : "a", local.yes ? null : "x", !local.yes ? "x" : null, local.yes ? [] : ["a"], "true" ? 1 : 2,
    local.n > 9 ? "big" : local.n > 5 ? "middle" : "small", local.yes ? var.servers[0] : var.servers[1],
    local.yes ? {} : local.by_id, local.yes ? "a" : var.type, local.yes ? local.names : var.anything.list,
  ]
}

output "traversals" {
  value = [
    var.servers[0].disk.size, var.servers[1]["port"], var.servers.0.Tags.Team, var.servers[*].name, var.pair[1],
    var.servers.*.disk.size[0], var.servers[*].disk["size"], var.servers[0].type[*], var.owner[*], var.zones[*],
    var.anything.list[1], var.anything["nested"].deep, local.by_id.two, local.limits["small"].cpu, ["x", "y"][1],
    { k = "v" }.k, [{ a = [{ b = 1 }] }][*].a[*].b, try(var.zones[0], "sets have no index"), terraform.workspace,
    path.module, path.root, basename(path.cwd), resource.terraform_data.shared.input,
  ]
}

output "loops" {
  value = {
    mapped   = [for name in local.names : upper(name)]
    indexed  = [for i, name in local.names : "${i}${name}" if name != "a"]
    filtered = [for s in var.servers : s if s.enabled]
    both     = [for s in var.servers : s.port if s.enabled]
    keyed    = { for s in var.servers : s.name => s }
    grouped  = { for s in var.servers : "all" => s.name... }
    by_size  = { for s in var.servers : s.disk.size => s... }
    same     = { for name in local.names : name => name }
    twice    = { for name in local.names : name => "${name}!" }
    turned   = { for k, v in local.by_id : v => k }
    kept     = { for k, v in local.by_id : k => v if v > 1 }
    doubled  = { for key, value in local.by_id : key => value * 2 }
    values   = [for v in local.by_id : v if v > 1]
    of_set   = [for k, v in var.zones : "${k}${v}" if v != "z2"]
    broken = { for k, v in local.by_id : k => v > 1 ? # a line break, and a comment
      "many" :
    "one" }
    dynamic  = [for k, _ in var.anything : k]
    constant = [for _ in local.names : local.n]
    nested   = [for n in local.names : [for n in [n, "z"] : { n = n, outer = local.n }]]
  }
}

output "templates" {
  value = [
    "${local.n}", "${local.n}${""}", "cost: $${${local.n}}", "a ${~local.n~} b", "%{if local.yes}y%{else}n%{endif}",
    "%{if !local.yes}y%{endif}!", "%{for i, n in local.names}${i}=${n};%{endfor}", "%{if local.yes}${local.n}%{endif}",
    "${local.yes ? "in ${"side"}" : ""} {x}",
  ]
}

output "heredocs" {
  value = [<<EOT
  kept "as" \n is, $${a} # b
    ${var.owner}
EOT is not the end
EOT  
    , <<-EOT
      servers:
      %{~for s in var.servers~}
        - ${s.name}
        %{~if s.enabled~}
          port: ${s.port}
        %{~else~}
          off
        %{~endif~}
      %{~endfor~}

      end
    EOT
    , <<-EOT
        deeper

      %{for name in local.names~}
      ${name}
      %{endfor}
      last
    EOT
    , <<-EOT
    EOT
  ]
}

output "functions" {
  value = [
    length(var.servers), length("héé"), length(var.servers[0]), lookup(local.by_id, "x", "none"), lookup(local.by_id, "one"),
    lookup(var.servers[0], "port", 1), lookup(var.ports, "x", []), contains(local.names, "a"), contains([1, 2], "1"),
    contains(var.zones, var.type), contains([["a"]], tolist(["a"])), index(local.names, "c"), element(local.names, 4),
    concat(local.names, ["d"]), concat([1], local.names), concat(values(var.ports)...), merge(local.by_id, { x = "y" }),
    merge({ a = 1 }, [local.by_id, { b = 2 }]...), merge(), max(1, local.n, "9"), min([3, 2]...), format("%s-%03d", "a", local.n),
    format("%s%s", ["a", "b"]...), formatlist("%s!", local.names), join(",", var.zones), join("-", ["a", local.n]),
    join("", ["a"], ["b"]), join("", var.ports.http), try(var.anything.missing, var.nothing[0], "last"), try(local.n),
    try(var.servers[5].name, null), can(var.anything.missing), coalesce("", var.owner), coalescelist([], local.names),
    range(3), range(1, 3), range(0, 6, 2), flatten([local.names, [["d"]]]), flatten(values(var.ports)), one([]),
    keys(var.servers[0]), zipmap(local.names, [1, 2, 3]), slice(local.names, 1, 2), chunklist(local.names, 2),
    distinct([1, 1]), reverse(local.names), sort(var.zones), compact(["a", ""]), toset(local.names), tolist(var.zones),
    tomap(local.by_id), tostring(1), tonumber("1"), tobool("true"), setunion(var.zones, ["z3"]), setproduct(var.zones, [1]),
    setintersection(var.zones, var.zones), setsubtract(var.zones, ["z1"]), matchkeys(local.names, [1, 2, 3], [2]),
    transpose({ a = ["x"] }), alltrue([local.yes, "true"]), anytrue([]), sum(var.ports.http), abs(-1), pow(2, 3),
    cidrsubnet("10.0.0.0/16", 8, local.n), cidrsubnets("10.0.0.0/16", 4, 4), cidrhost("10.0.0.0/24", 3), parseint("ff", 16),
    regex("[a-z]+", "1ab"), regexall("[a-z]", "ab"), replace(var.owner, "/o/", "0"), split(",", "a,b"), substr(local.n, 0, 1),
    indent(2, "a\nb"), trim("xax", "x"), startswith(var.owner, "o"), jsonencode({ a = [var.owner, null] }), core::lower("A"),
    yamldecode("a: 1").a, csvdecode("a\n1"), base64encode("a"), timecmp("2020-01-01T00:00:00Z", "2021-01-01T00:00:00Z"),
    nonsensitive(sensitive("s")), issensitive(var.password), provider::local::direxists(path.module),
  ]
}

output "files" {
  value = [
    file("templates/motd.tftpl"), templatefile("${path.module}/templates/motd.tftpl", { owner = var.owner }),
    fileset(path.module, "templates/*"), filemd5("${path.module}/templates/${"motd"}.tftpl"), fileset("src", "*"),
    fileexists("absent.txt"), file(local.motd), templatestring(local.greeting, { who = "you" }),
  ]
}
