from tests.earlier_release.surface import surface


def test_the_commands_rules_and_functions_of_the_release_are_still_there(data):
    promised, today = (data / "surface.txt").read_text().splitlines(), set(surface())
    assert promised and [fact for fact in promised if fact not in today] == []
