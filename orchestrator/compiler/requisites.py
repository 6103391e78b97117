"""Finds the states that requisites name, and turns the `_in` forms round."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from fnmatch import filter as matching

from orchestrator.compiler.drafts import Draft, Reference
from orchestrator.compiler.model import ORDERING_REQUISITES, Unmatched
from orchestrator.errors import Problem, TreeError
from orchestrator.fileserver.tree import is_glob
from thin_runtime.common.binding import suggestion

MOST_LINKS = 2_000_000
_ANY_MODULE = "id"
_MOST_SUGGESTIONS = 20  # each one reads all names


class Directory:
    """Drafts by what a requisite may call them."""

    def __init__(self, drafts: Iterable[Draft]) -> None:
        self._named: dict[str, dict[str, list[Draft]]] = defaultdict(dict)
        self._globbed: dict[tuple[str, str], list[Draft]] = {}
        self._sorted: dict[str, list[tuple[str, int]]] = {}  # each word with its place in the files
        self._suggestions = self._links = 0
        for draft in drafts:
            declaration = draft.declaration
            for word in {declaration.id, str(draft.name)}:
                self._named[declaration.module].setdefault(word, []).append(draft)
                self._named[_ANY_MODULE].setdefault(word, []).append(draft)
            for sls in {declaration.sls, *declaration.included_from}:
                self._named["sls"].setdefault(sls, []).append(draft)

    def find(self, reference: Reference) -> list[Draft]:
        """By ID, name or glob. An SLS stands for what it declares and includes."""
        found = self._look_up(reference.module or _ANY_MODULE, reference.target)
        self._links += len(found)
        if self._links > MOST_LINKS:
            words = f"requisites make more than {MOST_LINKS:,} links; let many states wait for many through a test.nop"
            raise TreeError(reference.origin.problem(words))
        return found

    def _look_up(self, module: str, target: str) -> list[Draft]:
        named = self._named[module]
        if not is_glob(target):
            return named.get(target, [])
        if (module, target) not in self._globbed:
            words = [*[target] * (target in named), *matching(self._candidates(module, target), target)]
            self._globbed[module, target] = list(dict.fromkeys(draft for word in words for draft in named[word]))
        return self._globbed[module, target]

    def _candidates(self, module: str, glob: str) -> list[str]:
        """The words that start as the glob does, in the order of the files."""
        prefix = re.split(r"[*?\[]", glob, maxsplit=1)[0]
        if not prefix:
            return list(self._named[module])
        if module not in self._sorted:
            self._sorted[module] = sorted((word, place) for place, word in enumerate(self._named[module]))
        words = self._sorted[module]
        start, end = (bisect_left(words, (bound,)) for bound in (prefix, prefix + chr(0x10FFFF)))
        return [word for word, _ in sorted(words[start:end], key=lambda pair: pair[1])]

    def find_narrowly(self, reference: Reference) -> list[Draft]:
        """As the `_in` forms and `use` look.

        An ID hides equal names and stands for its first module, and an SLS stands only for its own states.
        """
        found = self.find(reference)
        if reference.module == "sls":
            return [draft for draft in found if matching([draft.declaration.sls], reference.target)]
        by_id = [draft for draft in found if draft.declaration.id == reference.target]
        return [draft for draft in by_id if draft.declaration is by_id[0].declaration] or found

    def complaint(self, kind: str, reference: Reference) -> Unmatched:
        return Unmatched.at(reference.origin, self._why_unmatched(kind, reference), reference.target)

    def _why_unmatched(self, kind: str, reference: Reference) -> str:
        if reference.module == "sls":
            advice = self._suggest(reference) or "; is it included, and does it declare any?"
            return f"`{kind}` names the SLS `{reference.target}`, which has no states in this run{advice}"
        others = sorted({draft.declaration.module for draft in self._named[_ANY_MODULE].get(reference.target, ())})
        advice = f"; did you mean `{others[0]}: {reference.target}`?" if others else self._suggest(reference)
        return f"`{kind}` names `{reference}`, and no such state is in this run{advice}"

    def _suggest(self, reference: Reference) -> str:
        self._suggestions += 1
        choices = self._named[reference.module or _ANY_MODULE] if self._suggestions <= _MOST_SUGGESTIONS else ()
        return suggestion(reference.target, choices)


def lend_arguments(drafts: Sequence[Draft], everything: Directory) -> None:
    """`use` and `use_in`. Only a lender's own arguments are lent, and a later lender wins."""
    loans = []
    for draft in drafts:
        for reference in draft.requisites.get("use", ()):
            loans += [(lender, draft) for lender in everything.find_narrowly(reference)[:1]]
        for reference in draft.requisites.get("use_in", ()):
            for borrower in everything.find_narrowly(reference):
                borrower.noop |= draft.noop  # or a noop file could change a host through another's state
                loans.append((draft, borrower))
    own = {draft: dict(draft.arguments) for loan in loans for draft in loan}
    for lender, borrower in loans:
        lent = {key: argument for key, argument in own[lender].items() if key not in own[borrower] and key != "order"}
        borrower.arguments.update(lent)


def reverse_in_forms(drafts: Sequence[Draft], everything: Directory, problems: list[Problem]) -> None:
    """`a: require_in: b` becomes `b: require: a`. As in Salt, a bare name that matches nothing is passed over."""
    for draft in drafts:
        for key, references in list(draft.requisites.items()):
            kind = key.removesuffix("_in")
            for reference in references if kind != key and kind in ORDERING_REQUISITES else ():
                targets = everything.find_narrowly(reference)
                if not targets and reference.module not in (None, "sls"):
                    problems.append(everything.complaint(key, reference))
                back = Reference(draft.declaration.module, draft.declaration.id, reference.origin)
                for target in targets:
                    already = target.requisites.setdefault(kind, [])
                    if back not in already[-1:]:  # each of a declaration's names gives the same one
                        already.append(back)


def resolve(
    drafts: Sequence[Draft], directory: Directory, has_watcher: Callable[[str], bool], problems: list[Problem]
) -> None:
    """Fill in `links`. For a module that cannot react, `watch` is `require`."""
    for draft in drafts:
        for watch, require in (("watch", "require"), ("watch_any", "require_any")):
            if watch in draft.requisites and not has_watcher(draft.declaration.module):
                draft.requisites[require] = draft.requisites.get(require, []) + draft.requisites.pop(watch)
        for kind in ORDERING_REQUISITES if draft.requisites else ():
            for reference in draft.requisites.get(kind, ()):
                targets = directory.find(reference)
                if targets:
                    draft.links.setdefault(kind, {}).update(dict.fromkeys(targets, reference.origin))
                elif not (reference.module == "sls" and is_glob(reference.target)):
                    problems.append(directory.complaint(kind, reference))


def narrow_sls_links(drafts: Sequence[Draft], directory: Directory) -> None:
    """Let each `sls:` requisite stand for that file's own states, if it has any, and not for what it includes."""
    for draft in drafts:
        for kind, links in draft.links.items():
            links.clear()
            for reference in draft.requisites[kind]:
                own = directory.find_narrowly(reference) if reference.module == "sls" else []
                links.update(dict.fromkeys(own or directory.find(reference), reference.origin))
