import ast
import re
from collections import Counter

from scenarios import ROOT

# A module may import from its own layer and from those before it.
LAYERS = [
    {"core"},
    {"tree"},
    {"selection"},
    {"boost"},
    {"rules"},
    {"transform"},
    {"tables", "model", "model_archive"},
    {"evaluation"},
    {"settings"},
    {"report"},
    {"papers"},
    {"stages"},
    {"runtime"},
    {"commands", "cli"},
]
DEPTH = {name: depth for depth, layer in enumerate(LAYERS) for name in layer}


def test_imports_run_one_way():
    package = ROOT / "src/fuzzysift"
    for path in package.rglob("[a-z]*.py"):
        home = path.relative_to(package).with_suffix("").parts[0]
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("fuzzysift."):
                assert DEPTH[node.module.split(".")[1]] <= DEPTH[home], f"{path}: {node.module}"


def test_no_two_classes_share_a_name():
    sources = [path.read_text() for path in (ROOT / "src/fuzzysift").rglob("*.py")]
    names = Counter(re.findall(r"^class ([A-Z]\w*)", "\n".join(sources), re.MULTILINE))
    assert [name for name, count in names.items() if count > 1] == []
