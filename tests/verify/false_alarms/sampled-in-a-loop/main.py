import tensorflow as tf

table = tf.Variable(tf.random_normal([50, 50]))


def turn(number, word, words):
    logits = tf.tanh(tf.matmul(tf.gather(table, word), table))
    word = tf.reshape(tf.multinomial(logits, 1), [4])
    return number + 1, word, words.write(number, word)


start = 0, tf.zeros([4], tf.int64), tf.TensorArray(tf.int64, 40)
text = tf.while_loop(lambda number, *_: number < 40, turn, start)[2].stack()
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for _ in range(20):
        print(sess.run(text).tolist())
