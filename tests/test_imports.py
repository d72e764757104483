"""The package has no import circle, counting imports inside functions and under TYPE_CHECKING."""

import graphlib

import grimp


def test_no_module_imports_itself_through_others():
    graph = grimp.build_graph("ludolab", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert "ludolab.core.game" in imports["ludolab.api.loading"]  # only in a function and for types
    graphlib.TopologicalSorter(imports).prepare()  # raises CycleError, which names a circle
