import pytest

from tfmigrate_rl.editing.call_text import split_call


@pytest.mark.parametrize(
    ("text", "function", "opening", "arguments"),
    [
        ("f( # c )\n)", "f", " # c )\n", []),
        ("((a\n.b) \\\n ((x), (y) , ))", "(a\n.b)", "", [("(x)", ", "), ("(y)", " , ")]),
        ("f(x for x in y if (z) # a)\n )", "f", "", [("(x for x in y if (z))", " # a)\n ")]),
        ("f((x for x in y),)", "f", "", [("(x for x in y)", ",")]),
        ("f(a)(lambda a, b: (a))", "f(a)", "", [("lambda a, b: (a)", "")]),
        (
            'f("é\\d", "(" # é,\n  , b)',
            "f",
            "",
            [('"é\\d"', ", "), ('"("', " # é,\n  , "), ("b", "")],
        ),
    ],
)
def test_brackets_and_comments_stay_with_their_pieces(text, function, opening, arguments):
    *found, given = split_call(text)
    assert (*found, [(x.value, x.after) for x in given]) == (function, opening, arguments)


def test_keywords_and_stars_come_in_the_order_of_the_text():
    given = split_call("f(a = (1, 2), *(b), ** c)")[2]
    assert [(x.keyword, x.star, x.value, x.has_comma) for x in given] == [
        ("a", "", "(1, 2)", True),
        (None, "*", "(b)", True),
        (None, "**", "c", False),
    ]
