"""Brackets for text that is taken out of its place."""

import ast


def operand(text: str) -> str:
    """An argument's text, in brackets unless an operator or a dot can stand beside it."""
    parsed = ast.parse(f"({text}\n)", mode="eval").body
    atoms = ast.Name | ast.Attribute | ast.Call | ast.Subscript | ast.Constant | ast.List
    bracketed = text.startswith("(") and parsed.col_offset > 1
    return text if isinstance(parsed, atoms) or bracketed else f"({text})"


def standalone(text: str) -> str:
    """An expression's text, in brackets if its lines needed those around it."""
    try:
        ast.parse(text)
    except SyntaxError:
        return f"({text})"
    return text
