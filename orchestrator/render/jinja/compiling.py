"""From a template's text to code, once in a process. The code holds no host's data, so all hosts share it."""

from dataclasses import dataclass
from functools import lru_cache, partial
from types import CodeType
from typing import Any

from jinja2 import Environment, TemplateSyntaxError, nodes
from jinja2.compiler import CodeGenerator, Frame

from orchestrator.errors import TreeError
from orchestrator.render.jinja.sandbox import Sandbox
from orchestrator.render.jinja.store import stored
from orchestrator.render.positions import Literal, Place, Source, problem_at


@dataclass(frozen=True, slots=True)
class Compiled:
    """`skipped` counts the lines at the top of the source that Jinja was not given."""

    source: Source
    skipped: int
    code: CodeType
    literals: tuple[Literal, ...]


class _Generator(CodeGenerator):
    """Writes literal text as references to objects that know their line, and works out nothing ahead of time."""

    def __init__(self, environment: Environment, path: str | None) -> None:
        super().__init__(environment, path, None, optimized=False)
        self.literals: list[tuple[str, int]] = []

    def _write_literal(self, text: str, node: nodes.Node, frame: Frame) -> None:
        self.simple_write(f"literals[{len(self.literals)}]", frame, node)
        self.literals.append((text, node.lineno))

    def visit_Output(self, node: nodes.Output, frame: Frame) -> None:
        if frame.require_output_check:  # a template that extends another prints only its blocks
            if self.has_known_extends:
                return
            self.writeline("if parent_template is None:")
            self.indent()
        line = None
        for child in node.nodes:
            if isinstance(child, nodes.TemplateData):
                self._write_literal(child.data, child, frame)
                line = child.lineno + child.data.count("\n")
                continue
            if line != child.lineno:
                self._write_literal("", child, frame)
            line = child.lineno
            self.start_write(frame, child)
            may_escape = frame.eval_ctx.volatile or frame.eval_ctx.autoescape
            self.write("(escape if context.eval_ctx.autoescape else identity)(printed(" if may_escape else "(printed(")
            self.visit(child, frame)
            self.write("))")
            self.end_write(frame)
        if frame.require_output_check:
            self.outdent()

    def visit_Include(self, node: nodes.Include, frame: Frame) -> None:
        self._write_literal("", node, frame)
        super().visit_Include(node, frame)


def _translated(text: str, path: str | None, environment: Environment) -> tuple[CodeType, list[tuple[str, int]]]:
    generator = _Generator(environment, path)
    generator.visit(environment.parse(text))
    stream: Any = generator.stream
    return compile(stream.getvalue(), "<template>", "exec"), generator.literals


@lru_cache(maxsize=4096)
def compiled(source: Source, text: str, path: str | None, environment: Sandbox) -> Compiled:
    """`text` is the source without its line of options, and `path` its place in the tree. Raises TreeError."""
    skipped = source.text.count("\n") - text.count("\n")
    translate = partial(_translated, text, path, environment)
    try:
        code, literals = stored((text, path, environment.options), translate) if source.storable else translate()
    except TemplateSyntaxError as error:
        raise TreeError(problem_at(f"bad Jinja: {error.message}", [Place(source, error.lineno + skipped)])) from None
    except SyntaxError as error:  # Python's own, as for too many nested loops or a `break` outside one
        raise TreeError(problem_at(f"bad Jinja: {error.msg}", [Place(source, None)])) from None
    return Compiled(source, skipped, code, tuple(Literal(text, source, line + skipped) for text, line in literals))
