"""Salt's tags: `load_yaml`, `import_yaml` and their kin for JSON and text, and `profile`."""

from jinja2 import nodes
from jinja2.ext import Extension
from jinja2.parser import Parser


class SaltTags(Extension):
    tags = {"profile", *(f"{verb}_{kind}" for verb in ("load", "import") for kind in ("yaml", "json", "text"))}

    def parse(self, parser: Parser) -> list[nodes.Node]:
        line = parser.stream.current.lineno
        verb, _, kind = parser.stream.current.value.partition("_")

        def loaded(value: nodes.Expr | None) -> nodes.Filter:
            return nodes.Filter(value, f"load_{kind}", [], [], None, None, lineno=line)

        if verb == "import":
            imported = parser.parse_import()
            target, module = (nodes.Name(imported.target, use, lineno=line) for use in ("store", "load"))
            return [imported, nodes.Assign(target, loaded(module), lineno=line)]
        next(parser.stream)
        parser.stream.expect("name:as")
        if verb == "profile":
            parser.parse_expression()
            return parser.parse_statements(("name:endprofile",), drop_needle=True)
        name = parser.parse_assign_target()
        body = parser.parse_statements(("name:endload",), drop_needle=True)
        return [nodes.AssignBlock(name, loaded(None), body, lineno=line)]
