"""From a file in a tree to text or data: Jinja, YAML and the other renderers."""
