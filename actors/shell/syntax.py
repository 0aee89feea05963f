"""A command line as a flat run of commands and operators, from the Bash grammar.

The grammar binds redirections too loosely (in `a && b 2>&1 | c` it pipes `a && b`), so only the
order of its nodes is used here, and `parts` applies the shell's real precedence.
"""

import re
from dataclasses import dataclass, field

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

_LANGUAGE = Language(tree_sitter_bash.language())

_OPERATORS = {"&&": "&&", "||": "||", "|": "|", "|&": "|", ";": ";", "&": "&"}
_SEQUENCES = {"program", "list", "pipeline", "redirected_statement"}
_BUILTINS = {"declaration_command", "unset_command", "test_command", "variable_assignments"}
_BLOCKS = {"subshell", "compound_statement"}
_CONTROL = {
    *("if_statement", "elif_clause", "else_clause", "case_statement", "case_item"),
    *("for_statement", "c_style_for_statement", "while_statement", "do_group", "negated_command"),
}


@dataclass
class Simple:
    text: str
    words: list[str]
    redirects: list[tuple[str, str]] = field(default_factory=list[tuple[str, str]])
    stdin: str = ""  # A here-document or here-string.


@dataclass
class Group:
    tokens: list["Token"]
    subshell: bool = False
    certain: bool = True  # False where a condition or a loop decides what runs.


Token = Simple | Group | str


def tokenize(line: str) -> list[Token] | None:
    """None if the line is not Bash."""
    root = Parser(_LANGUAGE).parse(line.encode()).root_node
    if root.has_error:
        return None
    tokens: list[Token] = []
    _walk(root, tokens)
    return tokens


def _walk(node: Node, tokens: list[Token]) -> None:
    kind = node.type
    if kind in _OPERATORS:
        tokens.append(_OPERATORS[kind])
    elif kind in _SEQUENCES:
        for child in node.children:
            _walk(child, tokens)
    elif kind.endswith("_redirect"):
        _redirect(node, tokens)
    elif kind in _BLOCKS or kind in _CONTROL:
        group = Group([], subshell=kind == "subshell", certain=kind in _BLOCKS)
        for child in node.children:
            _walk(child, group.tokens)
        _append(group, tokens)
    elif kind in ("command", "variable_assignment") or kind in _BUILTINS:
        _command(node, tokens)


def _append(token: Simple | Group, tokens: list[Token]) -> None:
    if tokens and not isinstance(tokens[-1], str):
        tokens.append(";")  # A newline, which has no node.
    tokens.append(token)


def _command(node: Node, tokens: list[Token]) -> None:
    children = [node] if node.type == "variable_assignment" else node.children
    redirects = [child for child in children if child.type.endswith("_redirect")]
    words = [_word(child) for child in children if not child.type.endswith("_redirect")]
    _append(Simple(_text(node), words), tokens)
    for redirect in redirects:
        _redirect(redirect, tokens)


def _redirect(node: Node, tokens: list[Token]) -> None:
    owner = _last_simple(tokens) or Simple("", [])
    if node.type == "file_redirect":
        operator = "".join(_text(child) for child in node.children if not child.is_named)
        target, *words = node.children_by_field_name("destination") or [node]
        owner.redirects.append((operator, _word(target)))
        owner.words += map(_word, words)
        owner.text = " ".join([owner.text, *map(_text, words)])
    elif node.type == "herestring_redirect":
        owner.stdin = _word(node.children[-1])
    else:
        for child in node.children:  # The rest of a here-document's first line hangs below it.
            if child.type == "heredoc_body":
                owner.stdin = _text(child)
            else:
                _walk(child, tokens)


def _last_simple(tokens: list[Token]) -> Simple | None:
    for token in reversed(tokens):
        if not isinstance(token, str):
            return token if isinstance(token, Simple) else _last_simple(token.tokens)
    return None


def _text(node: Node) -> str:
    return (node.text or b"").decode()


def _word(node: Node) -> str:
    """The word with its quotes taken off. Expansions stay as they were typed."""
    match node.type:
        case "raw_string":
            return _text(node)[1:-1]
        case "string":
            return re.sub(r'\\(["\\$`])', r"\1", _text(node)[1:-1])
        case "word":
            return re.sub(r"\\(.)", r"\1", _text(node))
        case "concatenation" | "command_name" | "variable_assignment":
            return "".join(map(_word, node.children))
        case _:
            return _text(node)
