import argparse

from lib import Classifier


def make():
    p = argparse.ArgumentParser()
    p.add_argument("--side", type=int, default=8)
    p.add_argument("--classes", type=int, default=3)
    p.add_argument("--lr", type=float, default=0.05)
    return Classifier(p.parse_args())
