"""A policy gradient agent that acts on one call of its network and trains on another."""
import argparse
import os

import numpy as np
import tensorflow as tf

STEPS, FEATURES, ACTIONS = 4, 3, 3


def build_graph(observations):
    with tf.variable_scope("model", reuse=tf.AUTO_REUSE):
        x = tf.keras.layers.LSTM(8, return_sequences=True, dropout=0.2)(observations)
        x = tf.keras.layers.LSTM(6, return_sequences=True, dropout=0.2)(x)
        x = tf.keras.layers.LSTM(6, return_sequences=True)(x)
        x = tf.keras.layers.LSTM(4)(x)
        logits = tf.keras.layers.Dense(ACTIONS)(x)
    return logits


def main(args):
    memory = []
    random = np.random.RandomState(0)

    def gen():
        for transition in list(memory):
            yield transition

    with tf.Graph().as_default() as g:
        with tf.device("/cpu:0"):
            with tf.name_scope("rollout"):
                observations = tf.placeholder(shape=(None, STEPS, FEATURES), dtype=tf.float32)
                logits = build_graph(observations)
                sample_action = tf.squeeze(tf.multinomial(logits=logits, num_samples=1))

            with tf.name_scope("dataset"):
                dataset = tf.data.Dataset.from_generator(gen, (tf.float32, tf.int32, tf.float32))
                dataset = dataset.repeat().batch(args.batch_size)
                iterator = dataset.make_one_shot_iterator()

            with tf.name_scope("train"):
                train_observations, labels, rewards = iterator.get_next()
                train_observations.set_shape((args.batch_size, STEPS, FEATURES))
                train_logits = build_graph(train_observations)
                cross_entropies = tf.nn.sparse_softmax_cross_entropy_with_logits(
                    logits=train_logits, labels=labels)
                loss = tf.reduce_sum(rewards * cross_entropies)
                global_step = tf.train.get_or_create_global_step()
                optimizer = tf.train.RMSPropOptimizer(learning_rate=args.learning_rate, decay=0.99)
                train_op = optimizer.minimize(loss, global_step=global_step)

        init = tf.global_variables_initializer()
        saver = tf.train.Saver(max_to_keep=2)

    with tf.Session(graph=g) as sess:
        sess.run(init)
        for epoch in range(args.epochs):
            for _ in range(args.batch_size):
                frames = random.rand(STEPS, FEATURES).astype(np.float32)
                action = sess.run(sample_action, feed_dict={observations: [frames]})
                memory.append((frames, action, 1.0 if action == 0 else -1.0))
            _, step = sess.run([train_op, global_step])
            print("step", step)
        saver.save(sess, os.path.join(args.output_dir, "model.ckpt"), global_step=step)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--epochs", type=int, default=2)
    parser.add_argument("--batch-size", type=int, default=4)
    parser.add_argument("--learning-rate", type=float, default=5e-3)
    parser.add_argument("--output-dir", default=".")
    main(parser.parse_args())
