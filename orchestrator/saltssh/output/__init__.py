"""Salt's outputters, whose layout scripts depend on."""
