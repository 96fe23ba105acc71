from tfmigrate_rl.verify.judging import printing


def words(parts, original):
    return [each.text for each in printing.tokens(parts, printing.printed_symbols(original))]


def test_none_may_stand_only_where_the_original_printed_an_op():
    op = [["a.py:1", 'name: "PrintV2"\nop: "PrintV2"\n'], ["a.py:2", "loss 1\n"]]
    tensor = [["a.py:1", 'Tensor("x:0")\n'], op[1]]
    eager = [["a.py:1", "None\n"], op[1]]
    assert words(op, op) == words(eager, op) == ["loss", "1"]
    assert words(eager, tensor) == ["None", "loss", "1"]
