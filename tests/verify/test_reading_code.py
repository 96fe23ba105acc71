"""Changes are judged in threads, which read the same files."""

import threading
from concurrent.futures import ThreadPoolExecutor

from tfmigrate_rl.verify.reading.code import Code


def test_threads_that_read_a_file_together_get_one_tree():
    together = threading.Barrier(4)

    def read(code):
        together.wait()
        return code.tree("model.py")

    with ThreadPoolExecutor(4) as pool:
        for number in range(3):
            code = Code({"model.py": f"x = f({number}, y)\n".encode() * 4000}, "project")
            assert len(set(pool.map(read, [code] * 4))) == 1
