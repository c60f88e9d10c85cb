"""The shape of the package, beyond the order of its layers, which import-linter holds."""

from graphlib import TopologicalSorter
from pathlib import Path

import grimp

PACKAGE = Path(__file__).parent.parent / "src" / "stereolint"


def test_no_module_imports_itself_by_way_of_others():
    graph = grimp.build_graph("stereolint", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports)


def test_every_folder_can_be_taken_in_at_a_glance():
    folders = {path.parent for path in PACKAGE.rglob("*.py")}
    assert [folder for folder in folders if sum(path.is_file() for path in folder.iterdir()) > 15] == []
    assert len(list(PACKAGE.glob("*.py"))) <= 5
