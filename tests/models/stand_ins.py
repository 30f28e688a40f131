"""Models that are light enough for another process to import at once."""

import os
import time

import numpy as np
import onnx

from trustskin_core.models.answering import PredictionTask


def mean_colour_network(file, channels, side, weights):
    node, value = onnx.helper.make_node, onnx.helper.make_tensor_value_info
    graph = onnx.helper.make_graph(
        [
            node("GlobalAveragePool", ["x"], ["a"]),
            node("Flatten", ["a"], ["b"]),
            node("MatMul", ["b", "w"], ["y"]),
        ],
        "stand-in",
        [value("x", 1, [1, channels, side, side] if side else ["n", "c", "h", "w"])],
        [value("y", 1, [1 if side else "n", weights.shape[1]])],
        [onnx.numpy_helper.from_array(weights.astype(np.float32), "w")],
    )
    opset = [onnx.helper.make_opsetid("", 17)]
    onnx.save(onnx.helper.make_model(graph, opset_imports=opset, ir_version=9), file)
    return file


def files_in(folder):
    return {file: file.read_bytes() for file in folder.rglob("[!.]*") if file.is_file()}


class Crashing(PredictionTask):
    def run(self, item):
        if any(each.cut.image == "07.png" for each in item):
            os._exit(1)
        return super().run(item)


class Hanging(PredictionTask):
    def run(self, item):
        if any(each.cut.image == "07.png" for each in item):
            time.sleep(600)
        return super().run(item)
