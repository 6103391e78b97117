"""`--out highstate`: a host's states, and their summary."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from orchestrator.saltssh.output.colors import CYAN, GREEN, LIGHT_RED, RED, YELLOW, Ink
from orchestrator.saltssh.output.nested import RULE, nested

MANNERS = tuple(name + end for name in ("full", "terse", "mixed", "changes", "filter") for end in ("", "_id"))
_VALUES_AT = 14

Result = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Layout:
    """Salt's `state_output` settings. For `filter`, `terse` and `hidden` hold results, such as "True"."""

    manner: str = "full"
    verbose: bool = True
    times: bool = True
    percentages: bool = False
    tabular: bool = False
    terse: tuple[str, ...] = ()
    hidden: tuple[str, ...] = ()


def highstate(host: str, answer: dict[str, Result] | list[str] | str, layout: Layout, ink: Ink) -> Iterator[str]:
    if isinstance(answer, str):
        yield ink(CYAN, f"{host}:")
        yield from (ink(GREEN, f"    {line}") for line in answer.splitlines())
    elif isinstance(answer, list):
        yield ink(LIGHT_RED, f"{host}:")
        yield "    " + ink(LIGHT_RED, "Data failed to compile:")
        yield from (ink(LIGHT_RED, f"{RULE}\n    {error}") for error in answer)
    else:
        colors = [color for color in map(_color, answer.values()) if color in (RED, YELLOW)]
        yield ink(colors[-1] if colors else GREEN, f"{host}:")
        for key, result in answer.items():
            yield from _state(f"{key.partition('_|-')[0]}.{key.rpartition('_|-')[2]}", result, layout, ink)
        yield from _summary(host, list(answer.values()), layout, ink)


def _color(result: Result) -> str:
    if result["result"]:
        return CYAN if result["changes"] else GREEN
    return YELLOW if result["result"] is None else RED


def _state(function: str, result: Result, layout: Layout, ink: Ink) -> Iterator[str]:
    manner, color, word = layout.manner.removesuffix("_id"), _color(result), str(result["result"])
    name = result["__id__"] if layout.manner.endswith("_id") else result["name"]
    short = {"terse": True, "mixed": color != RED, "changes": color == GREEN, "filter": word in layout.terse}
    if color == GREEN and not layout.verbose:
        return
    if short.get(manner):
        yield _in_one_line(function, name, result, layout, ink)
    elif manner != "filter" or word not in layout.hidden:
        yield from _in_full(function, name, result, layout, ink)


def _in_one_line(function: str, name: str, result: Result, layout: Layout, ink: Ink) -> str:
    color, started, took = _color(result), result["start_time"], result["duration"]
    word = {GREEN: "Clean", CYAN: "Changed", YELLOW: "Differs", RED: "Failed"}[color]
    if layout.tabular:
        module, _, fun = function.partition(".")
        times = f"{started} [{took!s:>7} ms] " * layout.times
        return ink(color, f"{times}{module:>10}.{fun:<10} {word:7}   Name: {name}")
    times = f" - Started: {started} - Duration: {took} ms" * layout.times
    return " " + ink(color, f" Name: {name} - Function: {function} - Result: {word}{times}")


def _in_full(function: str, name: str, result: Result, layout: Layout, ink: Ink) -> Iterator[str]:
    rows = {
        "ID": result["__id__"],
        "Function": function,
        **({} if name == result["__id__"] else {"Name": name}),
        "Result": result["result"],
        "Comment": result["comment"].strip().replace("\n", "\n" + " " * _VALUES_AT),
        **({"Started": result["start_time"], "Duration": f"{result['duration']} ms"} if layout.times else {}),
    }
    color = _color(result)
    yield ink(color, RULE)
    yield from ("    " + ink(color, f"{label:>8}: {value}") for label, value in rows.items())
    yield ink(color, "     Changes:   ")
    if result["changes"]:
        yield from nested(result["changes"], ink, _VALUES_AT)


def _summary(host: str, results: list[Result], layout: Layout, ink: Ink) -> Iterator[str]:
    counts = Counter(result["result"] for result in results)
    width = len("Succeeded: ") + max((len(str(count)) for count in counts.values()), default=0)
    failed, total = counts[False], len(results)

    def row(color: str, label: str, value: object) -> str:
        return ink(color, f"{label}: {value!s:>{width - len(label) - 2}}")

    notes = [(YELLOW, "unchanged", counts[None]), (GREEN, "changed", sum(bool(each["changes"]) for each in results))]
    aside = ", ".join(ink(color, f"{label}={count}") for color, label, count in notes if count)
    yield ink(CYAN, f"\nSummary for {host}\n{'-' * width}")
    yield row(GREEN, "Succeeded", total - failed) + (f" ({aside})" if aside else "")
    yield row(RED if failed else CYAN, "Failed", failed)
    if layout.percentages and total:
        yield row(GREEN, "Success %", round((total - failed) / total * 100, 2))
        yield row(RED if failed else CYAN, "Failure %", round(failed / total * 100, 2))
    yield ink(CYAN, f"{'-' * width}\nTotal states run: {total:>{width - 7}}")
    if layout.times:
        took = sum(result["duration"] for result in results)
        amount, unit = (took / 1000, "s") if took > 999 else (took, "ms")
        yield ink(CYAN, f"Total run time: {amount:>{width - 5}.3f} {unit}")
