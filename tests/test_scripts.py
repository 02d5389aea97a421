"""The benchmarks and scripts run too long for a test, but what they import must exist."""

import ast

from places import ROOT

SCRIPTS = [
    p for name in ("benchmarks", "scripts", ".ci") for p in sorted(ROOT.glob(f"{name}/**/*.py"))
]


def test_every_script_imports_only_what_hotlap_has():
    imports = [
        (script, node)
        for script in SCRIPTS
        for node in ast.walk(ast.parse(script.read_bytes()))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("hotlap")
    ]
    assert imports
    for script, node in imports:
        exec(compile(ast.Module([node], []), script, "exec"), {})
