"""Write the snapshots of corpus/ anew and, given a real TF 1.15, its recordings.

python -m scripts.refresh_corpus [--tf1 PYTHON] [NAME...]
"""

import argparse
import shutil

from tests.corpus.programs import PROGRAMS, Program, snapshot
from tests.verify.running.scripts import open_scripts


def take_snapshot(program: Program) -> None:
    forms = {program.expected: program.migration, program.expected_plain: program.plain_migration}
    for folder, migration in forms.items():
        shutil.rmtree(folder, ignore_errors=True)
        for name, text in snapshot(migration).items():
            folder.mkdir(exist_ok=True)
            (folder / name).write_bytes(text.encode())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tf1", metavar="PYTHON", help="one with TF 1.15 and Ray 1.0")
    parser.add_argument("names", metavar="NAME", nargs="*", help="such as sessions/dqn")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - PROGRAMS.keys():
        parser.error(f"not in corpus/: {', '.join(sorted(unknown))}")
    programs = [PROGRAMS[name] for name in arguments.names or PROGRAMS]
    for program in programs:
        take_snapshot(program)
    if arguments.tf1:
        with open_scripts() as scripts:
            for program in programs:
                program.recording.write_text(program.printed_on_tf1(scripts, arguments.tf1))


if __name__ == "__main__":
    main()
