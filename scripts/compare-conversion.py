#!/usr/bin/env python3
"""Converts a Terraform module, and checks that the Rust plans the same resources and outputs.

Every provider is mocked, so no account is needed and no cloud is called. The folder is only read.
The exit status is 1 if the program has a warning, if a plan fails, or if two plans differ.
"""

import argparse
import difflib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def run(command, folder, may_fail=False):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode and not may_fail:
        sys.exit(f"{' '.join(map(str, command))} failed in {folder}:\n{done.stdout}{done.stderr}")
    return done


def mocks(engine, original, stack):
    """A `mock_provider` for each configuration. Data sources get fixed strings, where a mock's are random."""
    schemas = json.loads(run([engine, "providers", "schema", "-json"], original).stdout).get("provider_schemas", {})
    config = json.loads((stack / "cdk.tf.json").read_text())
    names = {needed["source"]: name for name, needed in config["terraform"].get("required_providers", {}).items()}
    text = "".join(path.read_text(errors="replace") for path in original.rglob("*.tf*") if path.is_file())
    blocks = []
    for address, schema in schemas.items():
        if address.endswith("builtin/terraform"):
            continue
        name = names.get(address.split("/", 1)[1], address.rsplit("/", 1)[1])
        defaults = ""
        for kind, data in schema.get("data_source_schemas", {}).items():
            if f'"{kind}"' in text:
                attributes = data["block"].get("attributes", {}).items()
                fixed = {key: sample(key) for key, it in attributes if it.get("computed") and it.get("type") == "string"}
                defaults += f'  mock_data "{kind}" {{\n    defaults = {json.dumps(fixed)}\n  }}\n'
        configurations = config.get("provider", {}).get(name, [{}])
        for configuration in configurations if isinstance(configurations, list) else [configurations]:
            alias = f'  alias = "{configuration["alias"]}"\n' if "alias" in configuration else ""
            blocks.append(f'mock_provider "{name}" {{\n{alias}{defaults}}}\n')
    return "".join(blocks)


def sample(attribute):
    """A value that passes the usual checks for an attribute of this name."""
    if attribute.endswith("json"):
        return "{}"
    if attribute.endswith("arn"):
        return "arn:aws:iam::123456789012:role/mock"
    return {"partition": "aws", "account_id": "123456789012", "region": "eu-west-1"}.get(attribute, "mock")


def plans(engine, folder, providers, inputs):
    """For each set of inputs, the planned resources and outputs, or the errors."""
    tests = folder / "comparison"
    tests.mkdir(exist_ok=True)
    for index, values in enumerate(inputs):
        variables = f"variables {{\n{values.read_text()}\n}}\n" if values else ""
        (tests / f"{index}.tftest.hcl").write_text(f'{providers}{variables}run "plan" {{\n  command = plan\n}}\n')
    run([engine, "init", "-backend=false", "-test-directory=comparison"], folder)
    printed = run([engine, "test", "-json", "-verbose", "-test-directory=comparison"], folder, may_fail=True).stdout
    results = [{} for _ in inputs]
    for line in map(json.loads, printed.splitlines()):
        found = re.fullmatch(r"comparison/(\d+)\.tftest\.hcl", line.get("@testfile", ""))
        for result in [results[int(found[1])]] if found else results:
            if line["type"] == "diagnostic" and line["diagnostic"]["severity"] == "error":
                result.setdefault("errors", []).append("{summary}: {detail}".format(**line["diagnostic"]))
            elif line["type"] == "test_plan" and found:
                plan = line["test_plan"]
                result["resources"] = {change["address"]: change["change"] for change in plan.get("resource_changes", [])}
                result["outputs"] = plan.get("output_changes", {})
    return results


def compare(arguments, work):
    original, project = work / "original" / arguments.folder.resolve().name, work / "converted"
    # The whole tree is copied, because a module may call others beside it.
    shutil.copytree(arguments.within or arguments.folder, original, ignore=shutil.ignore_patterns(".git", "*.tftest.hcl"))
    original /= arguments.folder.resolve().relative_to((arguments.within or arguments.folder).resolve())
    run([arguments.engine, "init", "-backend=false"], original)

    start = time.monotonic()
    run([arguments.engine, "validate"], original, may_fail=True)
    print(f"validated in {time.monotonic() - start:.1f} s")
    start = time.monotonic()
    converted = run([arguments.tool, "convert", original, "--out", project, *arguments.option], work)
    print(f"converted in {time.monotonic() - start:.1f} s\n{converted.stderr}")
    start = time.monotonic()
    built = run(["cargo", "run", "--quiet"], project)
    warnings = re.findall(r"^warning.*\n *--> src/.*\n *\|", built.stderr, re.MULTILINE)
    print(f"built and ran in {time.monotonic() - start:.1f} s, with {len(warnings)} compiler warnings\n{built.stderr}")

    stack, inputs = project / "cdktf.out", arguments.inputs or [None]
    providers = mocks(arguments.engine, original, stack)
    is_same = not warnings
    for values, old, new in zip(inputs, *(plans(arguments.engine, it, providers, inputs) for it in (original, stack))):
        lines = [json.dumps(plan, indent=1, sort_keys=True).splitlines() for plan in (old, new)]
        difference = list(difflib.unified_diff(*lines, "HCL", "Rust", lineterm=""))
        errors = old.get("errors") or ([] if old else ["nothing was planned"])
        verdict = "the original fails" if errors else "DIFFERENT" if difference else "the same"
        counts = f"{len(old.get('resources', []))} resources, {len(old.get('outputs', []))} outputs"
        print(f"{values or 'no inputs'}: {verdict} ({counts})", *errors, *difference[:200], sep="\n")
        is_same &= not errors and not difference
    return is_same


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a root module, or any module")
    parser.add_argument("inputs", type=Path, nargs="*", help=".tfvars files; each is one set of inputs")
    parser.add_argument("--within", type=Path, help="the repository, if the folder calls modules outside itself")
    parser.add_argument("--tool", default="cargo-cdktf", help="the program to convert with")
    parser.add_argument("--option", action="append", default=[], help="one more argument for `convert`")
    parser.add_argument("--keep", type=Path, help="a new folder to work in, which is kept")
    arguments = parser.parse_args()
    arguments.engine = os.environ.get("TERRAFORM_BINARY_NAME", "terraform")
    arguments.tool = os.path.abspath(shutil.which(arguments.tool) or sys.exit(f"there is no {arguments.tool}"))
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(0 if compare(arguments, (arguments.keep or Path(scratch)).resolve()) else 1)


main()
