import random

import pytest

from orchestrator.matching import BadExpression, Subject, keys_read, matches

HOST = Subject(
    "web1",
    {"os": "Debian", "roles": ["app", {"db": "main"}], "ipv4": ["10.1.2.3"], "mac": "aa:bb", "site": {"rack": 7}},
    {"tier": {"name": "gold"}, "ports": {80: "http"}},
    ("edge", "backends"),
    {"front": "G@os:Deb* and N@names", "names": ["web1", "web2"], "others": "db1 db2", "a": "N@b", "b": "x or N@a"},
)


@pytest.mark.parametrize(
    "expression",
    """web1; w?b[0-9]; db1,web*; edge; N@edge; N@front; not N@others; not N@unknown; not back*; L@a,web1; not L@web
    E@web\\d$; not E@eb1; G@os:debian; G@roles:app; G@roles:db:ma*; G@site:rack; G@site:rack:7; G@mac:aa:bb
    G|@site|rack|7; G@*:rack:7; not G@absent:*; P@os:(Ubuntu|Debian); P@os:\\D+; P@os:(?:Deb); I@tier:name:go*
    I@ports:80:http; J@tier:name:g.ld; S@10.1.0.0/16; S@10.1.2.3; not S@::/0; web1 or a and b; web* not db*""".replace(
        "\n", ";"
    ).split(";"),
)
def test_an_expression_matches_and_its_negation_does_not(expression):
    assert matches(expression, HOST)
    assert not matches(f"not ( {expression} )", HOST)


def test_each_kind_takes_its_pattern_whole():
    assert matches(["db1", "web1"], HOST, "list")
    assert not matches("db1,web1", HOST, "glob")
    assert matches("tier:name:GOLD", HOST, "pillar_exact")
    assert not matches("tier:name:go*", HOST, "pillar_exact")
    assert matches("os:Red Hat", Subject("a", {"os": "Red Hat"}), "grain")


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("", "term is missing"),
        ("web1 and", "at the end"),
        ("web1 db1", "missing before `db1`"),
        ("(web1 or db1)", "need spaces"),
        ("( web1", "has no `)`"),
        ("web1 or X@a", "no matcher `X@`"),
        ("web1 or G@os", "KEY:VALUE"),
        ("web1 or E@(", "not a regular expression"),
        ("S@10.1", "not an IP address"),
        ("N@a", "a -> b -> a"),
        ("( " * 5000, "levels deep"),
    ],
)
def test_a_bad_expression_is_refused_even_where_it_need_not_be_tried(expression, words):
    with pytest.raises(BadExpression) as caught:
        matches(expression, HOST)
    assert words in str(caught.value)


def test_operators_bind_as_pythons_do():
    chance = random.Random(1)

    def made(depth):
        if depth == 0:
            return chance.choice(["True", "False"])
        return chance.choice(["{} and {}", "{} or {}", "not {}", "( {} )"]).format(made(depth - 1), made(depth - 1))

    for text in (made(4) for _ in range(300)):
        assert matches(text, Subject("True")) == eval(text), text


def test_the_keys_that_an_expression_reads():
    assert keys_read("G@os:x or ( J|@a|b|c and web* )") == [("grain", "os"), ("pillar", "a:b")]
    assert keys_read("a:b c", "pillar") == [("pillar", "a")]
