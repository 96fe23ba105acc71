import tensorflow as tf

from network import *

with tf.Session() as sess:
    for fold in range(2):
        sess.run(tf.global_variables_initializer())
        for turn in range(2):
            options = tf.RunOptions(trace_level=tf.RunOptions.FULL_TRACE)
            sess.run(step, {x: [1, fold]}, options=options, run_metadata=tf.RunMetadata())
            print(sess.run(shares, {x: [1, 3]}))
