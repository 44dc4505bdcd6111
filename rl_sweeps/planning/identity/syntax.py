"""The syntax of a user's module, less its comments, layout, docstrings and `claims` methods."""

import ast
import hashlib
from collections.abc import Collection, Iterator
from typing import Any


def _left_out(tree: ast.Module) -> Iterator[ast.AST]:
    for node in ast.walk(tree):
        match node:
            case ast.Pass() | ast.Expr(ast.Constant()):
                yield node
            case ast.ClassDef(body=body):
                yield from (
                    m for m in body if isinstance(m, ast.FunctionDef) and m.name == "claims"
                )
            case ast.ImportFrom("rl_sweeps.api", names):  # A first claim needs this import.
                yield from (alias for alias in names if alias.name == "Bound" and not alias.asname)


def _canonical(node: Any, dropped: Collection[ast.AST]) -> Any:
    """Empty fields are left out, since each version of Python adds some."""
    if isinstance(node, list):
        kept = (n for n in node if not (isinstance(n, ast.AST) and n in dropped))
        return [_canonical(item, dropped) for item in kept]
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if not isinstance(node, ast.AST):
        return node
    fields = ((name, _canonical(value, dropped)) for name, value in ast.iter_fields(node))
    return type(node).__name__, [field for field in fields if field[1] not in (None, [])]


def parsed(text: bytes) -> ast.Module:
    """A file that does not parse, such as a compiled extension, counts by its bytes."""
    try:
        return ast.parse(text)
    except (SyntaxError, ValueError):
        return ast.parse(f"content = {hashlib.sha256(text).hexdigest()!r}")


def plain(tree: ast.Module, dropped: Collection[ast.AST] | None = None) -> str:
    """In it a name stands as 'name', and a string as "'string'"."""
    return ascii(_canonical(tree, set(_left_out(tree)) if dropped is None else dropped))


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
