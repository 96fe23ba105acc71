"""Rules for RLlib's TensorFlow models and the files that train them."""
