"""Files come through queues and readers, and an optimizer is written by hand."""
import os
import tempfile

import numpy as np
import tensorflow as tf
from tensorflow.python.training import slot_creator, training_ops

folder = tempfile.mkdtemp()
names = [os.path.join(folder, "%d.txt" % i) for i in range(3)]
for i, name in enumerate(names):
    with open(name, "w") as file:
        file.write("head\n%d\n%d\n" % (i, 10 * i))
with tf.io.TFRecordWriter(os.path.join(folder, "records")) as writer:
    for record in (b"4", b"55", b"6"):
        writer.write(record)

_, whole = tf.WholeFileReader().read(tf.train.string_input_producer(names, shuffle=False))
sizes = tf.train.batch([tf.strings.length(whole)], 2, 1, 8)
files = tf.train.string_input_producer(tf.convert_to_tensor(names), num_epochs=1, shuffle=False)
_, line = tf.TextLineReader(skip_header_lines=1).read(files)
number = tf.strings.to_number(line)
xs, ys = tf.train.batch([number, 2 * number], batch_size=4, allow_smaller_final_batch=True)
records = tf.train.string_input_producer([os.path.join(folder, "records")])
_, stored = tf.TFRecordReader().read(records)
row, label = tf.train.slice_input_producer([np.eye(4), np.arange(4)], num_epochs=1, shuffle=False)
rows, labels = tf.train.shuffle_batch([row, label], 4, capacity=8, min_after_dequeue=2)

w = tf.Variable(0.5, name="w")
loss = tf.reduce_mean(tf.square(w * xs - ys))
slots = {}
for each in tf.trainable_variables():
    slots[each] = (slot_creator.create_slot(each, tf.constant(1.0), "rms"),
                   slot_creator.create_zeros_slot(each, "rms"))
step = training_ops.apply_rms_prop(w, *slots[w], 0.1, 0.9, 0.5, 0.01, tf.gradients(loss, w)[0]).op

with tf.Session() as sess:
    sess.run([tf.global_variables_initializer(), tf.local_variables_initializer()])
    coordinator = tf.train.Coordinator()
    threads = tf.train.start_queue_runners(sess, coordinator)
    print(sess.run(sizes), sess.run(sizes), [int(sess.run(stored)) for _ in range(4)])
    picked, right = sess.run([rows, labels])
    print(sorted(right.tolist()), (picked.argmax(1) == right).all())
    try:
        while True:
            print(sess.run([xs, loss, step])[:2], sess.run(w))
    except tf.errors.OutOfRangeError:
        print([each.name for each in slots[w]], sess.run(slots[w]))
    coordinator.request_stop()
    coordinator.join(threads)
