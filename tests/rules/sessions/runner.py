"""Run `main.py` of several folders after one import of TensorFlow. Works on Python 3.7 too."""

import os
import runpy
import sys
import traceback

import tensorflow as tf

tf.keras.layers.Dense  # noqa: B018 (loads Keras before the forks)

for folder in sys.argv[1:]:
    if os.fork() == 0:
        os.chdir(folder)
        sys.path.insert(0, folder)
        with open("printed.txt", "w") as sys.stdout:
            try:
                runpy.run_path("main.py", run_name="__main__")
            except BaseException:
                print("FAILED", traceback.format_exc())
        os._exit(0)
    os.wait()
