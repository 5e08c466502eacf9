"""Tab completion for the magic's line, and for the names that its body need not import."""

import inspect
import re
from collections.abc import Iterator
from typing import Any

from IPython.core.completer import CompletionContext, SimpleCompletion, context_matcher

import nbonline
from nbonline.magic.online import OnlineMagics
from nbonline.run import Run


def matcher(shell: Any) -> Any:
    @context_matcher(identifier="nbonline")
    def complete(context: CompletionContext) -> Any:
        lines = context.full_text.split("\n")[: context.cursor_line]
        line = context.text_until_cursor
        if re.match(r"\s*%%?online\s", line):
            fragment, words = line.split(" ")[-1], _line_words(line, shell.user_ns)
        elif re.match(r"\s*%%online\b", context.full_text) and lines:
            fragment = re.split(r"[^\w.]", line)[-1]
            words = _body_words("\n".join([*lines[1:], line]), fragment, shell.user_ns)
        else:
            return {"completions": []}
        found = [SimpleCompletion(w, type=kind) for w, kind in words if w.startswith(fragment)]
        return {"completions": found, "matched_fragment": fragment}

    return complete


def _line_words(line: str, namespace: dict[str, Any]) -> Iterator[tuple[str, str]]:
    words = line.split(" ")[:-1]
    option = next((word for word in reversed(words) if word.startswith("--")), None)
    runs = {name: value for name, value in namespace.items() if isinstance(value, Run)}
    if option == "--show":
        run = runs.get(words[1], runs.get("run")) or Run()
        yield from ((name, "param") for name in run.panel_names)
    elif words[-1] == "--speed":
        yield from (("auto", "param"), ("max", "param"))
    elif option is None:
        yield from ((name, "instance") for name in runs if not name.startswith("_"))
    for action in OnlineMagics.online.parser._actions:
        yield from ((flag, "param") for flag in action.option_strings)


def _body_words(text: str, fragment: str, namespace: dict[str, Any]) -> Iterator[tuple[str, str]]:
    def find(dotted: str) -> Any:
        first, *rest = dotted.split(".")
        if dotted == "stream":
            return Run().stream
        if first not in nbonline.__all__ or first in namespace:
            return None  # IPython completes the notebook's own names.
        found = getattr(nbonline, first)
        for name in rest:
            found = getattr(found, name, None)
        return found

    owner, dot, _ = fragment.rpartition(".")
    if dot:
        found = find(owner)
        names = () if found is None else getattr(found, "__all__", dir(found))
        yield from ((f"{owner}.{name}", "function") for name in names if name[0] != "_")
        return
    if callable(function := find(_open_call(text))):
        for name, parameter in inspect.signature(function).parameters.items():
            if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                yield f"{name}=", "param"
    for name in ["stream", *nbonline.__all__]:
        yield name, "class" if name[0].isupper() else "function"


def _open_call(text: str) -> str:
    """The name before the innermost bracket that is still open."""
    callers = [""]
    for name, bracket in re.findall(r"([\w.]*)([()])", text):
        callers = [*callers, name] if bracket == "(" else callers[:-1] or [""]
    return callers[-1]
