"""What is TF1: the tables derived from TensorFlow's API, and the uses that they reveal."""

from tfmigrate_rl.analysis.tf_api.uses import is_tf1_name, tf1_uses

__all__ = ["is_tf1_name", "tf1_uses"]
