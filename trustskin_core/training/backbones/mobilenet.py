"""MobileNet (Howard et al., 2017), the paper's backbone, with Keras's ImageNet weights."""

from trustskin_core.errors import InputError
from trustskin_core.models.backend import keras
from trustskin_core.training.backbones import MOBILENET_WIDTHS, Backbone
from trustskin_core.training.backbones.pretrained import Pretrained, tune_from

SHAPE = (224, 224, 3)
LEARNING_RATE = 3e-4
# The three blocks before this find edges, which suit faces as they are, and cost half the time.
FIRST_TUNED_LAYER = "conv_dw_4"


def build(backbone: Backbone) -> Pretrained:
    weights = backbone.weights
    body = keras.applications.MobileNet(
        input_shape=SHAPE, alpha=MOBILENET_WIDTHS[backbone.name], include_top=False, weights=None
    )
    try:
        body.load_weights(weights)
    except (OSError, ValueError):
        raise InputError(f"{weights} does not hold these MobileNet weights. Replace it.") from None
    tune_from(body, FIRST_TUNED_LAYER)
    images = keras.Input(SHAPE)
    features = keras.layers.GlobalAveragePooling2D()(
        body(keras.layers.Rescaling(1 / 127.5, offset=-1)(images))
    )
    return Pretrained(keras.Model(images, features, name="mobilenet"), LEARNING_RATE)
