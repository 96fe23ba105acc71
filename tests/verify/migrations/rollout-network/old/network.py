import tensorflow as tf


def build_model(sequences):
    with tf.variable_scope("model", reuse=tf.AUTO_REUSE):
        x = tf.keras.layers.LSTM(4, return_sequences=True, recurrent_activation="sigmoid")(sequences)
        x = tf.keras.layers.LSTM(4, dropout=0.2, recurrent_activation="sigmoid")(x)
        return tf.keras.layers.Dense(3)(x)
