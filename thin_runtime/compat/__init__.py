"""What a tree's own _modules, _states and _grains expect of Salt."""
