"""Run libraries and record their variables without trusting their names. Needs Python 3.7.

    python observer.py JOBS.json RESULTS.json

A job has a `folder` and `calls`. On TF1, calls that its variable store rejects are dropped.
A variable is recorded as its value and its gradient from each observed output.
"""

import importlib
import json
import os
import sys
import traceback

import numpy as np
import tensorflow as tf

v1 = tf.compat.v1
IN_GRAPH = tf.__version__.startswith("1.") or "OBSERVE_IN_GRAPH" in os.environ


class Rejected(Exception):
    pass


def make_calls(job, calls):
    """The outputs and the listings of variables, from freshly imported modules."""
    modules = [name[:-3] for name in sorted(os.listdir(job["folder"])) if name.endswith(".py")]
    for name in [*modules, "tf2_support"]:
        sys.modules.pop(name, None)
    sys.path.insert(0, job["folder"])
    try:
        names = {name: importlib.import_module(name) for name in modules}
    finally:
        sys.path.pop(0)
    rng = np.random.RandomState(0)
    outputs, listings = [], []
    for index, call in enumerate(calls):
        names.update(
            tf=tf, np=np, x=rng.uniform(0.2, 1, job.get("shape", (3, 2))).astype("float32")
        )
        try:
            exec(call, names)
        except (ValueError, NameError) as error:
            raise Rejected(index) from error
        if "y" in names:
            outputs += tf.nest.flatten(names.pop("y"))
        if "listed" in names:
            listings.append(list(names.pop("listed")))
    return outputs, listings


def weighted(output):
    """A plain sum would have no gradient through a softmax or a normalization."""
    flat = tf.reshape(tf.cast(output, tf.float32), [-1])
    return tf.reduce_sum(flat * tf.cos(tf.cast(tf.range(tf.size(flat)), tf.float32)))


def unoptimized():
    """Each graph runs once, so optimizing it only costs time."""
    config = v1.ConfigProto(inter_op_parallelism_threads=1, intra_op_parallelism_threads=1)
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    config.graph_options.optimizer_options.opt_level = v1.OptimizerOptions.L0
    return config


def in_graph(job):
    calls = list(job["calls"])
    while True:
        v1.reset_default_graph()
        try:
            outputs, listings = make_calls(job, calls)
            break
        except Rejected as rejected:
            if not job.get("may_drop"):
                raise
            del calls[rejected.args[0]]
    values, found = [None] * len(outputs), []
    listed = [variable for listing in listings for variable in listing]
    for graph in dict.fromkeys(each.graph for each in outputs + listed):
        with graph.as_default(), v1.Session(config=unoptimized()) as session:
            variables, trainable = v1.global_variables(), v1.trainable_variables()
            session.run(v1.global_variables_initializer())
            fetches = {}
            for index, output in enumerate(outputs):
                if output.graph is graph:
                    pairs = enumerate(
                        tf.gradients(weighted(output), trainable) if trainable else []
                    )
                    fetches[index] = output, {i: g for i, g in pairs if g is not None}
            results = session.run(fetches)
            # Migrated code that has no optimizer moves its averages on each training call.
            for update in v1.get_collection(v1.GraphKeys.UPDATE_OPS):
                session.run(update)
            starts = session.run(variables)
        for index, (value, _) in results.items():
            values[index] = value
        for variable, start in zip(variables, starts):
            place = trainable.index(variable) if variable in trainable else None
            slopes = {i: of[place] for i, (_, of) in results.items() if place in of}
            found.append((variable, start, slopes))
    names = [[variable.name, variable.trainable] for variable, _, _ in found]
    return dict(record(calls, values, found, listings), names=names)


def eagerly(job):
    with tf.GradientTape(persistent=True) as tape:
        outputs, listings = make_calls(job, job["calls"])
        sums = [weighted(output) for output in outputs]
    listings = [[v if isinstance(v, tf.Variable) else v.value for v in each] for each in listings]
    watched = list(tape.watched_variables())
    gradients = [tape.gradient(each, watched) for each in sums]
    found = [
        (v, v.numpy(), {i: of[place] for i, of in enumerate(gradients) if of[place] is not None})
        for place, v in enumerate(watched)
    ]
    others = {id(v): v for each in listings for v in each if not any(v is w for w in watched)}
    found += [(v, v.numpy(), {}) for v in others.values()]
    return record(job["calls"], outputs, found, listings)


def record(calls, outputs, found, listings):
    described = {
        id(variable): {
            "name": variable.name,
            "start": np.asarray(start).tolist(),
            "gradients": {index: np.asarray(slope).tolist() for index, slope in slopes.items()},
        }
        for variable, start, slopes in found
    }
    return {
        "calls": calls,
        "outputs": [np.asarray(output).tolist() for output in outputs],
        "variables": [each for each in described.values() if each["gradients"]],
        "listings": [[described[id(variable)] for variable in each] for each in listings],
    }


def observe(job):
    try:
        return in_graph(job) if IN_GRAPH else eagerly(job)
    except Exception:
        return {"error": traceback.format_exc(limit=-4)}


if __name__ == "__main__":
    sys.dont_write_bytecode = True
    if IN_GRAPH:
        v1.disable_v2_behavior()
    with open(sys.argv[1]) as jobs, open(sys.argv[2], "w") as results:
        json.dump([observe(job) for job in json.load(jobs)], results)
