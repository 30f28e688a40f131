"""A TensorFlow function run by LiteRT, which is about twice as fast on a CPU."""

import warnings
from collections.abc import Callable
from queue import Empty, SimpleQueue
from typing import Any

import numpy as np

from trustskin_core.models.backend import tf


class LiteRuntime:
    """`function` takes images shaped like the one in `example`, and gives a list of arrays.

    Each caller gets an interpreter to itself, which takes one image at a time on one core.
    """

    def __init__(self, function: Callable[[Any], list[Any]], example: np.ndarray) -> None:
        graph = tf.function(function, autograph=False).get_concrete_function(example)
        self._converted = tf.lite.TFLiteConverter.from_concrete_functions([graph]).convert()
        self._idle: SimpleQueue[Any] = SimpleQueue()

    def __call__(self, images: np.ndarray) -> list[np.ndarray]:
        interpreter = self._interpreter()
        [taken], given = interpreter.get_input_details(), interpreter.get_output_details()
        found = []
        for image in images:
            interpreter.set_tensor(taken["index"], image[None])
            interpreter.invoke()
            found.append([interpreter.get_tensor(each["index"]) for each in given])
        self._idle.put(interpreter)
        return [np.concatenate(each) for each in zip(*found, strict=True)]

    def _interpreter(self) -> Any:
        try:
            return self._idle.get_nowait()
        except Empty:
            with warnings.catch_warnings(action="ignore"):  # it warns of a move to another package
                interpreter = tf.lite.Interpreter(model_content=self._converted, num_threads=1)
            interpreter.allocate_tensors()
            return interpreter
