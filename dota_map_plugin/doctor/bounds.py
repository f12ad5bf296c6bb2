"""The versions that MMDetection and MMRotate assert, read from their installed source."""

from __future__ import annotations

import ast
import re
from pathlib import Path

_OPERATORS = {ast.GtE: '>=', ast.Gt: '>', ast.LtE: '<=', ast.Lt: '<'}


def asserted_bounds(file: Path) -> dict[str, dict[str, str]]:
    """For each module that `file` asserts a version of, the version by its operator.

    Only live assertions count: people raise a cap, or comment its assertion out.
    """
    try:
        tree = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):  # The failed import is reported instead.
        return {}
    settings = {
        target.id: str(node.value.value)
        for node in tree.body
        if isinstance(node, ast.Assign) and isinstance(node.value, ast.Constant)
        for target in node.targets
        if isinstance(target, ast.Name)
    }
    bounds: dict[str, dict[str, str]] = {}
    for test in (node.test for node in tree.body if isinstance(node, ast.Assert)):
        for comparison in (node for node in ast.walk(test) if isinstance(node, ast.Compare)):
            name = re.search(r'(\w+)_m(?:in|ax)imum_version', ast.dump(comparison.comparators[0]))
            operator = _OPERATORS.get(type(comparison.ops[0]))
            if name and operator and name[0] in settings:
                bounds.setdefault(name[1], {})[operator] = settings[name[0]]
    return bounds
