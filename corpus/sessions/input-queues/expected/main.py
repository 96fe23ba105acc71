"""Files come through queues and readers, and an optimizer is written by hand."""
import os
import tempfile

import numpy as np
import tensorflow as tf

from tf2_support import (
    FileReader,
    VariableDict,
    apply_rms_prop,
    compute,
    create_slot,
    create_zeros_slot,
    file_queue,
    functions_of,
    gradients,
    line_reader,
    listed_variable,
    next_batch,
    next_slices,
    record_reader,
    scoped_variables,
    to_numpy,
)

folder = tempfile.mkdtemp()
names = [os.path.join(folder, "%d.txt" % i) for i in range(3)]
for i, name in enumerate(names):
    with open(name, "w") as file:
        file.write("head\n%d\n%d\n" % (i, 10 * i))
with tf.io.TFRecordWriter(os.path.join(folder, "records")) as writer:
    for record in (b"4", b"55", b"6"):
        writer.write(record)


def build_step():
    _, whole = FileReader().read(file_queue(names, shuffle=False))
    sizes = next_batch([tf.strings.length(whole)], 2)
    files = file_queue(tf.convert_to_tensor(names), num_epochs=1, shuffle=False)
    _, line = line_reader(skip_header_lines=1).read(files)
    number = tf.strings.to_number(line)
    xs, ys = next_batch([number, 2 * number], batch_size=4, allow_smaller_final_batch=True)
    records = file_queue([os.path.join(folder, "records")])
    _, stored = record_reader().read(records)
    row, label = next_slices([np.eye(4), np.arange(4)], num_epochs=1, shuffle=False)
    rows, labels = next_batch([row, label], 4, min_after_dequeue=2)

    w = listed_variable(0.5, name="w")
    loss = tf.reduce_mean(tf.square(w * xs - ys))
    slots = VariableDict()
    for each in scoped_variables(trainable=True):
        slots[each] = (create_slot(each, tf.constant(1.0), "rms"),
                       create_zeros_slot(each, "rms"))
    step = apply_rms_prop(w, *slots[w], 0.1, 0.9, 0.5, 0.01, gradients(loss, w)[0]).op
    return sizes, xs, stored, rows, labels, w, loss, slots, step


sizes, xs, stored, rows, labels, w, loss, slots, step = functions_of(build_step)

coordinator = tf.train.Coordinator()
threads = []
print(compute(sizes), compute(sizes), [int(compute(stored)) for _ in range(4)])
picked, right = compute([rows, labels])
print(sorted(right.tolist()), (picked.argmax(1) == right).all())
try:
    while True:
        print(compute([xs, loss, step])[:2], w.numpy())
except tf.errors.OutOfRangeError:
    print([each.name for each in slots[w]], to_numpy(slots[w]))
coordinator.request_stop()
coordinator.join(threads)
