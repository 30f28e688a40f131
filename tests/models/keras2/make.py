"""Saves the small networks here, with their answers. Run it with TensorFlow 2.15 (Keras 2)."""

import json
from pathlib import Path

import numpy as np
from tensorflow import keras
from tensorflow.keras import layers

HERE = Path(__file__).parent
SHAPE = (32, 32, 3)


def backbone():
    """MobileNet's kinds of layer, named as DenseNet names them, and partly frozen."""
    images = keras.Input(SHAPE)
    x = layers.Conv2D(4, 3, 2, use_bias=False, name="conv1/conv", trainable=False)(images)
    x = layers.ReLU(6.0)(layers.BatchNormalization(name="conv1/bn")(x))
    x = layers.DepthwiseConv2D(3, 2)(layers.ZeroPadding2D(((0, 1), (0, 1)))(x))
    x = layers.BatchNormalization()(x)
    x = layers.Add()([x, layers.SeparableConv2D(4, 3, padding="same", activation="swish")(x)])
    x = x * layers.Activation("hard_sigmoid")(x)
    return keras.Model(images, x, name="backbone_0.25")


def sequential():
    stack = [layers.Rescaling(1 / 255, input_shape=SHAPE), layers.RandomFlip(), backbone()]
    return keras.Sequential([*stack, layers.GlobalAveragePooling2D(), layers.Dense(3)])


def preprocessing(prepare=keras.applications.mobilenet.preprocess_input):
    """With `preprocess_input`, and a frozen backbone, as in Keras's own guide."""
    images, base = keras.Input(SHAPE), backbone()
    base.trainable = False
    x = layers.GlobalAveragePooling2D()(base(prepare(images), training=False))
    return keras.Model(images, layers.Dense(3)(layers.Dropout(0.2)(x)))


def caffe():
    return preprocessing(keras.applications.resnet50.preprocess_input)


def in_lambda():
    prepare = keras.applications.vgg16.preprocess_input
    prepare.__code__ = prepare.__code__.replace(co_filename="vgg16.py")  # or its path is saved
    return preprocessing(layers.Lambda(prepare))


def attending():
    images = keras.Input(SHAPE)
    x = layers.Reshape((16, 4))(layers.Conv2D(4, 8, 8)(layers.Normalization()(images / 255)))
    x = layers.LayerNormalization()(x + layers.MultiHeadAttention(2, 2)(x, x))
    return keras.Model(images, layers.Dense(3)(layers.GlobalAveragePooling1D()(x)))


FILES = {
    sequential: (".h5", ".keras"),
    preprocessing: (".h5", ".keras"),
    attending: (".h5", ".keras"),
    caffe: (".h5",),  # which Keras 2 cannot save as .keras
    in_lambda: (".h5",),
}

if __name__ == "__main__":
    keras.utils.set_random_seed(0)
    images = np.random.default_rng(0).integers(0, 256, (2, *SHAPE)).astype(np.float32)
    images[1, ..., 0] = 0
    answers = {}
    for make, suffixes in FILES.items():
        network = make()
        weights = network.get_weights()
        network.set_weights([each + np.random.random(each.shape) / 5 for each in weights])
        for layer in network.layers:
            layer.finalize_state()
        for name in (make.__name__ + suffix for suffix in suffixes):
            network.save(str(HERE / name))
            answers[name] = network(images.copy(), training=False).numpy().tolist()
    (HERE / "answers.json").write_text(json.dumps(answers) + "\n")
    keras.Sequential([layers.Dense(1, input_shape=(1,))]).save_weights(str(HERE / "weights.h5"))
