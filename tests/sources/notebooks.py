"""Notebooks for tests, saved as Jupyter saves them."""

import json

from tests.projects import clean


def code(source):
    output = {"name": "stdout", "output_type": "stream", "text": ["tf.log(é)\n", "2\n"]}
    lines = clean(source).removesuffix("\n").splitlines(keepends=True)
    metadata = {"tags": ["kept"]}
    cell = {"cell_type": "code", "execution_count": 7, "metadata": metadata}
    return cell | {"outputs": [output], "source": lines}


def markdown(text):
    return {"cell_type": "markdown", "metadata": {}, "source": [text]}


def notebook(*cells, language="python", **layout):
    content = {
        "cells": [code(cell) if isinstance(cell, str) else cell for cell in cells],
        "metadata": {"kernelspec": {"language": language, "name": "kernel"}},
        "nbformat": 4,
        "nbformat_minor": 2,
    }
    return (json.dumps(content, **{"indent": 1, "ensure_ascii": False} | layout) + "\n").encode()


def sources(raw):
    return ["".join(cell["source"]) for cell in json.loads(raw)["cells"]]
