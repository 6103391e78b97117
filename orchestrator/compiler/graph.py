"""Draws a low state's requisites: as a tree for the terminal, in DOT, or in Mermaid."""

import json
from collections.abc import Iterator

from orchestrator.compiler.lowstate import Chunk, LowState

_DEEPEST_BRANCH = 30


def _label(chunk: Chunk) -> str:
    name = chunk.name.partition("\n")[0][:60]
    return f"{chunk.function} {chunk.id}" + (f" ({name})" if chunk.name != chunk.id else "") + " [noop]" * chunk.noop


def _edges(low: LowState) -> Iterator[tuple[int, str, int]]:
    """The state that declares a requisite, its kind, and the state that it names."""
    for position, chunk in enumerate(low.chunks):
        for kind, targets in chunk.links.items():
            for target in targets:
                if position not in low.chunks[target].links.get("prereq", ()):
                    yield position, kind, target


def _tree(low: LowState) -> Iterator[str]:
    """Each state with what it waits for below it. A state's own requisites are spelt out once."""
    below: dict[int, list[tuple[str, int]]] = {}
    for position, kind, target in _edges(low):
        below.setdefault(position, []).append((kind, target))
    named = {target for edges in below.values() for _, target in edges}
    shown: set[int] = set()

    def branch(position: int, head: str, indent: str) -> Iterator[str]:
        edges = below.get(position, [])
        elsewhere = bool(edges) and (position in shown or len(indent) > 3 * _DEEPEST_BRANCH)
        yield head + _label(low.chunks[position]) + " ..." * elsewhere
        if not elsewhere:
            shown.add(position)
            for number, (kind, target) in enumerate(edges, 1):
                corner, stem = ("└─ ", "   ") if number == len(edges) else ("├─ ", "│  ")
                yield from branch(target, f"{indent}{corner}{kind}: ", indent + stem)

    positions = range(len(low.chunks))
    for position in [*(at for at in positions if at not in named), *reversed(positions)]:
        if position not in shown:
            yield from branch(position, "", "")


def _dot(low: LowState) -> Iterator[str]:
    yield "digraph states {\n  rankdir=LR; node [shape=box];"
    for position, chunk in enumerate(low.chunks):
        yield f"  s{position} [label={json.dumps(_label(chunk), ensure_ascii=False)}];"
    yield from (f'  s{target} -> s{position} [label="{kind}"];' for position, kind, target in _edges(low))
    yield "}"


def _mermaid(low: LowState) -> Iterator[str]:
    yield "flowchart LR"
    for position, chunk in enumerate(low.chunks):
        label = "".join(each if each.isalnum() or each in " ./_-()" else f"#{ord(each)};" for each in _label(chunk))
        yield f'  s{position}["{label}"]'
    yield from (f"  s{target} -->|{kind}| s{position}" for position, kind, target in _edges(low))


def drawn(low: LowState, form: str) -> str:
    return "\n".join({"tree": _tree, "dot": _dot, "mermaid": _mermaid}[form](low)) + "\n"
