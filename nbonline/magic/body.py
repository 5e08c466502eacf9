"""Runs a cell's body as ordinary Python, with calls to the run written into it."""

import ast
import builtins
import traceback
from collections.abc import Callable
from typing import Any

import nbonline

HOOKS = "_nbonline"
"""The hidden variable through which a rewritten body reaches its run."""


class Rewriter(ast.NodeTransformer):
    """Sends `stream(...)` and top-level assignments to the run, and supplies our names."""

    def __init__(self, run_name: str, supply: Callable[[str], None]) -> None:
        self._run = ast.Constant(run_name)
        self._supply = supply
        self._depth = 0

    def visit_Name(self, node: ast.Name) -> ast.Name:
        if isinstance(node.ctx, ast.Load):
            self._supply(node.id)
        return node

    def visit_Call(self, node: ast.Call) -> ast.Call:
        if isinstance(node.func, ast.Name) and node.func.id == "stream":
            node.func = self._hook("stream", node.func)
            node.args.insert(0, self._run)
        self.generic_visit(node)
        return node

    def visit_Assign(self, node: ast.Assign | ast.AnnAssign) -> list[ast.stmt]:
        self.generic_visit(node)
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        statements: list[ast.stmt] = [node]
        if self._depth or node.value is None:
            return statements
        for name in (part for target in targets for part in ast.walk(target)):
            if isinstance(name, ast.Name) and isinstance(name.ctx, ast.Store):
                offer = [self._run, ast.Constant(name.id), ast.Name(name.id, ast.Load())]
                call = ast.Expr(ast.Call(self._hook("offer", node), offer, []))
                statements.append(ast.copy_location(call, node))
        return statements

    def _visit_scope(self, node: ast.AST) -> ast.AST:
        self._depth += 1
        self.generic_visit(node)
        self._depth -= 1
        return node

    visit_AnnAssign = visit_Assign
    visit_FunctionDef = visit_AsyncFunctionDef = visit_ClassDef = _visit_scope

    @staticmethod
    def _hook(method: str, place: ast.AST) -> ast.expr:
        hook = ast.Attribute(ast.Name(HOOKS, ast.Load()), method, ast.Load())
        return ast.copy_location(hook, place)


def prepare(shell: Any, body: str) -> tuple[str, str]:
    """The body as Python, and its name in tracebacks. A syntax error is raised here."""
    # The comment stands for the magic's line, so that line numbers are the cell's own.
    source = shell.transform_cell(f"# %%online\n{body}")
    filename = shell.compile.cache(source, shell.execution_count - 1, raw_code=f"%%online\n{body}")
    shell.compile.ast_parse(source, filename)
    return source, filename


def execute(shell: Any, run_name: str, source: str, filename: str) -> Any:
    """Run the body in the notebook's namespace, and return its last expression's value."""
    __tracebackhide__ = True
    namespace = shell.user_ns

    def supply(name: str) -> None:
        if name in nbonline.__all__ and name not in namespace and not hasattr(builtins, name):
            shell.push({name: getattr(nbonline, name)}, interactive=False)

    # As one of the shell's transformers, it also reaches `%time stream()`.
    rewriter = Rewriter(run_name, supply)
    shell.ast_transformers.append(rewriter)
    try:
        tree = shell.transform_ast(shell.compile.ast_parse(source, filename))
        last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
        exec(shell.compile(tree, filename, "exec"), shell.user_global_ns, namespace)
        if last is None:
            return None
        code = shell.compile(ast.Expression(last.value), filename, "eval")
        return eval(code, shell.user_global_ns, namespace)
    finally:
        shell.ast_transformers.remove(rewriter)


def shorten_refusal(error: BaseException) -> None:
    """End the traceback at the user's own line if we raised the error on purpose."""
    last, ours = traceback.extract_tb(error.__traceback__)[-1], tuple(nbonline.__path__)
    if not (last.filename.startswith(ours) and (last.line or "").startswith("raise ")):
        return
    link, theirs = error.__traceback__, None
    while link is not None:
        # Dataclasses write their __init__ as a "<string>".
        if not link.tb_frame.f_code.co_filename.startswith((*ours, "<string>")):
            theirs = link
        link = link.tb_next
    if theirs is not None:
        theirs.tb_next = None
