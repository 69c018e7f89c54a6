"""Write reference.md from the signatures and docstrings of all that `lineament` exports. A test keeps it current.

usage: python docs/write_reference.py
"""

import ast
import inspect
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path

import lineament
from lineament.gallery.background import Jobs
from lineament.gallery.browsing import Browser
from lineament.gallery.corrections import Corrections
from lineament.gallery.sharing.sharer import Sharer

PAGE = Path(__file__).with_name("reference.md")
_HEAD = "# Python reference\n\n`docs/write_reference.py` writes it from the source. Start with [the guide](python.md)."


def reference() -> str:
    exported = {name: getattr(lineament, name) for name in lineament.__all__}
    modules = [each for each in exported.values() if inspect.ismodule(each)]
    errors = {name: each for name, each in exported.items() if inspect.isclass(each) and issubclass(each, Exception)}
    main = {name: exported[name] for name in ("Recognizer", "Config", "Gallery")}
    main |= {"Gallery.browse": Browser, "Gallery.correct": Corrections, "Gallery.jobs": Jobs}
    main |= {"Gallery.share": Sharer, "Job": lineament.Job}
    rest = {name: each for name, each in exported.items() if name not in main | errors and each not in modules}
    sections = {
        "Main classes": main,
        "Functions": {name: each for name, each in rest.items() if inspect.isfunction(each)},
        "Records": {name: each for name, each in rest.items() if inspect.isclass(each)},
        "Errors and warnings": errors,
    } | {module.__name__: {name: getattr(module, name) for name in module.__all__} for module in modules}
    parts = [_HEAD]
    for title, members in sections.items():
        parts += [f"## {title}", *(part for name, member in members.items() for part in _describe(name, member))]
    return "\n\n".join([*parts, "## Error codes", _codes()]) + "\n"


def _codes() -> str:
    listed = re.findall(r'^    "(\w+)",  # (.*)', inspect.getsource(lineament.errors), re.M)
    rows = (f"| `{code}` | {meaning} |" for code, meaning in listed)
    return "\n".join(["| `code` | What happened, and its `fields` beside `problem` |", "|---|---|", *rows])


def _describe(name: str, member: object) -> Iterator[str]:
    if not callable(member):
        yield f"`{name} = {member}`"
        return
    source = textwrap.dedent(inspect.getsource(member))
    (node,) = ast.parse(source).body
    yield f"### {name}"
    if isinstance(node, ast.FunctionDef):
        yield from _function(node, name)
        return
    assert isinstance(node, ast.ClassDef)
    yield from filter(None, [ast.get_docstring(node)])
    if issubclass(member, Exception):
        code = f" Its usual code is `{member.code}`." if hasattr(member, "code") else ""
        yield f"It derives from `{member.__base__.__name__}`.{code}"
    elif fields := [_field(item, source) for item in node.body if isinstance(item, ast.AnnAssign)]:
        yield "```python\n" + "\n".join(fields) + "\n```"
    for method in (item for item in node.body if isinstance(item, ast.FunctionDef)):
        if not method.name.startswith("_"):
            yield from _function(method, f"{name}.{method.name}")
        elif method.name == "__init__" and "." not in name:
            yield from _function(method, name)


def _function(node: ast.FunctionDef, name: str) -> Iterator[str]:
    node.args.args = [argument for argument in node.args.args if argument.arg not in ("self", "cls")]
    for argument in (*node.args.args, *node.args.kwonlyargs):
        argument.annotation = None
    is_property = any("property" in ast.unparse(decorator) for decorator in node.decorator_list)
    result = ast.unparse(node.returns) if node.returns else "None"
    call = f"{name}: {result}" if is_property else f"{name}({ast.unparse(node.args)}) -> {result}"
    about = textwrap.indent(f"\n\n{ast.get_docstring(node) or ''}".rstrip(), "  ")
    yield f"- `{call.removesuffix(' -> None')}`{about}"


def _field(node: ast.AnnAssign, source: str) -> str:
    _, mark, comment = source.splitlines()[node.end_lineno - 1].partition("  # ")
    annotation = ast.unparse(node.annotation).replace("'", '"')  # as Ruff formats a page's code
    return f"{ast.unparse(node.target)}: {annotation}{mark}{comment}"


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
