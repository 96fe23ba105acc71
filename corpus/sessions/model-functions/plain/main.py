import tempfile

import numpy as np
import tensorflow as tf

import model
from tf2_support import SummaryWriter, merge_summaries

rng = np.random.RandomState(2)


def fill():
    feeds = {
        "images": np.float32(rng.randn(6, 4)),
        "labels": np.int64(rng.randint(3, size=6)),
    }
    return feeds


def do_eval(compute_correct):
    return compute_correct(**fill()).numpy()


def run_training():
    inference = model.Inference(0.9)

    def compute_loss(labels, logits):
        return model.loss(logits, labels)

    @tf.function(reduce_retracing=True)
    def train_step(images, labels):
        with tf.GradientTape() as tape:
            logits = inference(images)
            loss = compute_loss(labels, logits)
        rate = training.rate()
        weights = [inference.hidden_weight, inference.weight]
        training.optimizer.apply_gradients(
            zip(tape.gradient(loss, weights), weights), learning_rate=rate
        )
        training.global_step.assign_add(1)
        return loss

    training = model.Training(0.2)

    @tf.function(reduce_retracing=True)
    def compute_correct(images, labels):
        logits = inference(images)
        return model.evaluation(logits, labels)

    @tf.function(reduce_retracing=True)
    def compute_summary(images, labels):
        logits = inference(images)
        loss = compute_loss(labels, logits)
        loss_summary = training.loss_summary(loss)
        return merge_summaries([loss_summary])

    writer = SummaryWriter(tempfile.mkdtemp())
    for step in range(6):
        feeds = fill()
        value = train_step(**feeds).numpy()
        text = compute_summary(**feeds).numpy()
        writer.add_summary(text, step)
        print(value, len(text), do_eval(compute_correct))


if __name__ == "__main__":
    run_training()
