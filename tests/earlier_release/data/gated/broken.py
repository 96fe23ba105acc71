import tensorflow as tf

def unfinished(:
