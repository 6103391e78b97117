"""`listen` and `listen_in`: reactions that wait for the end of the run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from orchestrator.compiler.drafts import Draft
from orchestrator.compiler.requisites import Directory
from orchestrator.errors import Problem


@dataclass(frozen=True, slots=True)
class Listener:
    """Positions in the low state. One with a `problem` fails at the end of the run, as it does in Salt."""

    position: int
    sources: tuple[int, ...]
    problem: str = ""


def listeners_of(ordered: Sequence[Draft], directory: Directory, warnings: list[Problem]) -> list[Listener]:
    positions = {draft: position for position, draft in enumerate(ordered)}
    return [listener for draft in ordered for listener in _declared_by(draft, positions, directory, warnings)]


def _declared_by(
    draft: Draft, positions: dict[Draft, int], directory: Directory, warnings: list[Problem]
) -> Iterator[Listener]:
    for key in ("listen", "listen_in") if draft.requisites else ():
        for reference in draft.requisites.get(key, ()):
            others = directory.find(reference)
            if not others:
                warnings.append(directory.complaint(key, reference))
                if key == "listen" and reference.module:
                    yield Listener(positions[draft], (), warnings[-1].message)
            present = [other for other in others if other in positions]
            for listener, sources in [(draft, present)] if key == "listen" else [(each, [draft]) for each in present]:
                listener.links.setdefault("listen", {}).update(dict.fromkeys(sources, reference.origin))
                yield Listener(positions[listener], tuple(positions[source] for source in sources))
