"""What format 2 left out of a user's modules before it took their digests.

That was docstrings, the `__main__` block, the methods `claims` and `outline`, and the constants,
functions and packaged imports that only those use.
"""

import ast
from collections.abc import Iterable, Iterator, Mapping

_DESCRIBING = {"claims", "outline"}


def _mentions(nodes: Iterable[ast.AST]) -> Iterator[str]:
    """Text counts too, since it may go to `getattr`."""
    for node in (inner for outer in nodes for inner in ast.walk(outer)):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Store):
            yield node.id
        elif isinstance(node, ast.Attribute):
            yield node.attr
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value
        elif isinstance(node, ast.alias) and node.asname:
            yield node.name


def _is_inert(node: ast.AST) -> bool:
    if isinstance(node, ast.If):
        return ast.unparse(node.test) == "__name__ == '__main__'" and not node.orelse
    return isinstance(node, ast.Pass) or (
        isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    )


def _only_defines(statement: ast.stmt) -> str | None:
    """The name that a statement binds, if running it can do nothing else."""
    match statement:
        case ast.FunctionDef(name=name, decorator_list=[], args=evaluated):
            parts: ast.AST = evaluated
        case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value) if value:
            parts = value
        case _:
            return None
    calls = (ast.unparse(node.func) for node in ast.walk(parts) if isinstance(node, ast.Call))
    return name if all(call.rpartition(".")[2] == "Bound" for call in calls) else None


def _live_mentions(node: ast.AST, dropped: set[ast.AST]) -> Iterator[str]:
    if node in dropped:
        return
    if not isinstance(node, ast.Module | ast.stmt):
        yield from _mentions([node])
        return
    for child in ast.iter_child_nodes(node):
        yield from _live_mentions(child, dropped)


def _packaged_imports(tree: ast.Module) -> Iterator[ast.ImportFrom]:
    for node in tree.body:
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("rl_sweeps"):
            yield node


def left_out(trees: Mapping[str, ast.Module], entry: str) -> set[ast.AST]:
    """`entry` is a name that is used from outside the modules."""
    nodes = [node for tree in trees.values() for node in ast.walk(tree)]
    inert = set(filter(_is_inert, nodes))
    optional: dict[ast.AST, str] = {
        method: method.name
        for node in nodes
        if isinstance(node, ast.ClassDef)
        for method in node.body
        if isinstance(method, ast.FunctionDef) and method.name in _DESCRIBING
    }
    defined = {s: name for t in trees.values() for s in t.body if (name := _only_defines(s))}
    while served := {s for s, name in defined.items() if name in set(_mentions(optional))}:
        optional |= {statement: defined.pop(statement) for statement in served}
    for tree in trees.values():
        for statement in _packaged_imports(tree):
            optional |= {a: a.asname or a.name for a in statement.names if a.name != "*"}
    # Whatever the remaining code mentions comes back, and may bring more with it.
    while True:
        dropped = inert | optional.keys()
        live = {name for tree in trees.values() for name in _live_mentions(tree, dropped)}
        live.add(entry)
        if not (needed := [node for node, name in optional.items() if name in live]):
            break
        for node in needed:
            del optional[node]
    imports = (statement for tree in trees.values() for statement in _packaged_imports(tree))
    return dropped | {statement for statement in imports if dropped.issuperset(statement.names)}
