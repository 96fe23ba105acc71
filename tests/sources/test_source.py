from pathlib import Path

import pytest

from tfmigrate_rl.sources.source import Source


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"a = 1\r\nold\r\n", b"a = 1\r\nnew\r\nline\r\n"),
        (b"a = 1\rold\r", b"a = 1\rnew\rline\r"),
        (b"a = 1\r\nb = 1\nc = 1\nold\n", b"a = 1\r\nb = 1\nc = 1\nnew\nline\n"),
        (b"\xef\xbb\xbfa = 1\nold", b"\xef\xbb\xbfa = 1\nnew\nline"),
        (b"# coding: latin-1\n\x0c# \xe9\nold\n", b"# coding: latin-1\n\x0c# \xe9\nnew\nline\n"),
    ],
)
def test_bytes_outside_an_edit_stay_and_new_lines_take_the_files_ends(before, after):
    source = Source.decode(Path("model.py"), before)
    assert source.encode(source.text) == before
    assert source.encode(source.text.replace("old", "new\nline")) == after
