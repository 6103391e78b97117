"""Execution functions that only the controller can answer, because they need the tree, YAML or Jinja."""

# All of them, for `orch call`; and those that a host may ask for, in a guard, slot or module of its own.
CONTROLLER_FUNCTIONS: frozenset[str] = frozenset()
OPEN_TO_HOSTS: frozenset[str] = frozenset()
