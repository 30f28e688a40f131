"""TensorFlow and Keras, imported quietly. Only import this where a model is really needed."""

import os

from trustskin_core.runtime.heavy import loading

# Grad-CAM takes its gradients with TensorFlow, whatever the user's Keras prefers.
os.environ["KERAS_BACKEND"] = "tensorflow"

with loading("tensorflow"):
    import keras
    import tensorflow as tf

    tf.get_logger().setLevel("ERROR")
    for device in tf.config.list_physical_devices("GPU"):
        if not tf.config.experimental.get_memory_growth(device):
            try:
                tf.config.experimental.set_memory_growth(device, True)
            except RuntimeError:  # the user's program has already started the device
                break

__all__ = ["keras", "tf"]
