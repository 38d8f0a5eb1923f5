#!/usr/bin/env python3
"""Converts a Terraform module, and checks that the Rust plans the same resources and outputs.

Every provider is mocked and no backend is used, so no account is needed and no cloud is called.
With --deployed, both sides are planned against the real state, with the real providers.
Nothing is applied, and the folder is only read.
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
    """A `mock_provider` for each provider configuration."""
    printed = run([engine, "providers", "schema", "-json"], original).stdout
    config = json.loads((stack / "cdk.tf.json").read_text())
    required = config["terraform"].get("required_providers", {})
    names = {needed["source"]: name for name, needed in required.items()}
    files = [path for path in original.rglob("*.tf*") if path.is_file()]
    text = "".join(path.read_text(errors="replace") for path in files)
    blocks = []
    for address, schema in json.loads(printed).get("provider_schemas", {}).items():
        if address.endswith("builtin/terraform"):
            continue
        name = names.get(address.split("/", 1)[1], address.rsplit("/", 1)[1])
        sources = schema.get("data_source_schemas", {}).items()
        defaults = "".join(mock_data(kind, data) for kind, data in sources if f'"{kind}"' in text)
        configured = config.get("provider", {}).get(name, [{}])
        for configuration in configured if isinstance(configured, list) else [configured]:
            alias = f'  alias = "{configuration["alias"]}"\n' if "alias" in configuration else ""
            blocks.append(f'mock_provider "{name}" {{\n{alias}{defaults}}}\n')
    return "".join(blocks)


def mock_data(kind, schema):
    """Fixed strings for a data source, because a mock's own are random."""
    fixed = {
        name: sample(name)
        for name, attribute in schema["block"].get("attributes", {}).items()
        if attribute.get("computed") and attribute.get("type") == "string"
    }
    return f'  mock_data "{kind}" {{\n    defaults = {json.dumps(fixed)}\n  }}\n'


def sample(attribute):
    """A value that passes the usual checks for an attribute of this name."""
    if attribute.endswith("json"):
        return "{}"
    if attribute.endswith("arn"):
        return "arn:aws:iam::123456789012:role/mock"
    known = {"partition": "aws", "account_id": "123456789012", "region": "eu-west-1"}
    return known.get(attribute, "mock")


def changes(plan):
    resources = {change["address"]: change["change"] for change in plan.get("resource_changes", [])}
    return {"resources": resources, "outputs": plan.get("output_changes", {})}


def mocked_plans(engine, folders, inputs):
    """For each folder and each set of inputs, the planned resources and outputs, or the errors."""
    for folder in folders:
        # Even `providers schema` would want the real backend.
        override = {"terraform": {"backend": {"local": {"path": "comparison.tfstate"}}}}
        (folder / "zz_comparison_override.tf.json").write_text(json.dumps(override))
        run([engine, "init", "-reconfigure", "-input=false"], folder)
    providers = mocks(engine, *folders)
    return [test_plans(engine, folder, providers, inputs) for folder in folders]


def test_plans(engine, folder, providers, inputs):
    tests = folder / "comparison"
    tests.mkdir(exist_ok=True)
    for index, values in enumerate(inputs):
        variables = f"variables {{\n{values.read_text()}\n}}\n" if values else ""
        plan = 'run "plan" {\n  command = plan\n}\n'
        (tests / f"{index}.tftest.hcl").write_text(providers + variables + plan)
    command = [engine, "test", "-json", "-verbose", "-test-directory=comparison"]
    results = [{} for _ in inputs]
    for line in map(json.loads, run(command, folder, may_fail=True).stdout.splitlines()):
        found = re.fullmatch(r"comparison/(\d+)\.tftest\.hcl", line.get("@testfile", ""))
        for result in [results[int(found[1])]] if found else results:
            if line["type"] == "diagnostic" and line["diagnostic"]["severity"] == "error":
                error = "{summary}: {detail}".format(**line["diagnostic"])
                result.setdefault("errors", []).append(error)
            elif line["type"] == "test_plan" and found:
                result.update(changes(line["test_plan"]))
    # The engine reports errors in no fixed order.
    for result in results:
        result.get("errors", []).sort()
    return results


def deployed_plans(engine, folders, inputs):
    """Like `mocked_plans`, against the state that each folder names."""
    for folder in folders:
        run([engine, "init", "-input=false"], folder)
    return [[real_plan(engine, folder, values) for values in inputs] for folder in folders]


def real_plan(engine, folder, values):
    command = [engine, "plan", "-input=false", "-no-color", "-out=comparison.plan"]
    command += [f"-var-file={values.resolve()}"] if values else []
    planned = run(command, folder, may_fail=True)
    if planned.returncode:
        return {"errors": [planned.stderr]}
    return changes(json.loads(run([engine, "show", "-json", "comparison.plan"], folder).stdout))


def copy_original(arguments, work):
    """Copies the whole tree, because a module may call others beside it."""
    folder, tree = arguments.folder.resolve(), (arguments.within or arguments.folder).resolve()

    def left_out(parent, names):
        if Path(parent).name != ".terraform":
            return [name for name in names if name == ".git" or name.endswith(".tftest.hcl")]
        # The last two lead to the real state.
        return ["providers"] + ([] if arguments.deployed else ["terraform.tfstate", "environment"])

    copy = work / "original" / tree.name
    shutil.copytree(tree, copy, ignore=left_out)
    return copy / folder.relative_to(tree)


def differences(old, new, shows_values):
    """The lines that say how two plans differ. A real plan has secrets, so it gives only names."""
    if shows_values:
        lines = [json.dumps(plan, indent=1, sort_keys=True).splitlines() for plan in (old, new)]
        return list(difflib.unified_diff(*lines, "HCL", "Rust", lineterm=""))
    lines = list(new.get("errors", []))
    for part in ("resources", "outputs"):
        before, after = old.get(part, {}), new.get(part, {})
        lines += [name for name in sorted({*before, *after}) if before.get(name) != after.get(name)]
    return lines


def compare(arguments, work):
    original, project = copy_original(arguments, work), work / "converted"
    run([arguments.engine, "init", "-backend=false", "-input=false"], original)

    start = time.monotonic()
    run([arguments.engine, "validate"], original, may_fail=True)
    print(f"validated in {time.monotonic() - start:.1f} s")
    start = time.monotonic()
    command = [arguments.tool, "convert", original, "--out", project, *arguments.option]
    converted = run(command, work)
    print(f"converted in {time.monotonic() - start:.1f} s\n{converted.stderr}")
    start = time.monotonic()
    built = run(["cargo", "run", "--quiet"], project)
    warnings = re.findall(r"^warning.*\n *--> src/.*\n *\|", built.stderr, re.MULTILINE)
    seconds = time.monotonic() - start
    print(f"built and ran in {seconds:.1f} s, with {len(warnings)} compiler warnings")
    print(built.stderr)

    inputs = arguments.inputs or [None]
    plans = deployed_plans if arguments.deployed else mocked_plans
    old_plans, new_plans = plans(arguments.engine, (original, project / "cdktf.out"), inputs)
    is_same = not warnings
    for values, old, new in zip(inputs, old_plans, new_plans):
        difference = differences(old, new, shows_values=not arguments.deployed)
        errors = old.get("errors") or ([] if old else ["nothing was planned"])
        verdict = "the original fails" if errors else "DIFFERENT" if difference else "the same"
        counts = f"{len(old.get('resources', []))} resources, {len(old.get('outputs', []))} outputs"
        title = f"{values or 'no inputs'}: {verdict} ({counts})"
        print(title, *errors, *difference[:200], sep="\n")
        is_same &= not errors and not difference
    return is_same


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("folder", type=Path, help="a root module, or any module")
    add("inputs", type=Path, nargs="*", help=".tfvars files; each is one set of inputs")
    add("--deployed", action="store_true", help="plan against the real state and providers")
    add("--within", type=Path, help="the repository, if the folder calls modules outside itself")
    add("--tool", default="cargo-cdktf", help="the program to convert with")
    add("--option", action="append", default=[], help="one more argument for `convert`")
    add("--keep", type=Path, help="a new folder to work in, which is kept")
    arguments = parser.parse_args()
    arguments.engine = os.environ.get("TERRAFORM_BINARY_NAME", "terraform")
    tool = shutil.which(arguments.tool) or sys.exit(f"there is no {arguments.tool}")
    arguments.tool = os.path.abspath(tool)
    # The copies must not share the data folder of the real one.
    os.environ.pop("TF_DATA_DIR", None)
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(0 if compare(arguments, (arguments.keep or Path(scratch)).resolve()) else 1)


main()
