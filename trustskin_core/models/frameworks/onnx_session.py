"""An ONNX file, run by ONNX Runtime."""

import os
from pathlib import Path
from typing import Any, Self

import numpy as np

from trustskin_core.heavy import loading
from trustskin_core.models.classifier import Classifier, not_loaded
from trustskin_core.models.frameworks.signature import Signature, scores_output

# Unless this is set before it starts, ONNX Runtime reports to Microsoft which models it runs.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

with loading("onnxruntime"):
    import onnxruntime

onnxruntime.disable_telemetry_events()

# Named, because others that a build may offer send their input to a server.
_PROVIDERS = tuple(f"{device}ExecutionProvider" for device in ("CUDA", "ROCM", "Dml", "CPU"))
_DTYPES = {"float": "float32", "double": "float64"}
_ONLY_FATAL = 4


class OnnxSession(Classifier):
    tools = ("onnxruntime", "onnxruntime-gpu")

    def __init__(self, session: Any, name: str) -> None:
        self._session, self.name = session, name
        inputs = session.get_inputs()
        dtype = inputs[0].type.removeprefix("tensor(").removesuffix(")")
        self._signature = Signature.of(name, [*map(_shape, inputs)], _DTYPES.get(dtype, dtype))
        outputs = {each.name: _shape(each) for each in session.get_outputs()}
        self._input, self._output = inputs[0].name, scores_output(name, outputs)
        self.stated = self._signature.stated
        self.outputs = outputs[self._output][1] if len(outputs[self._output]) == 2 else None

    @classmethod
    def load(cls, path: Path) -> Self:
        options = onnxruntime.SessionOptions()
        options.log_severity_level = _ONLY_FATAL
        providers = [each for each in _PROVIDERS if each in onnxruntime.get_available_providers()]
        try:
            session = onnxruntime.InferenceSession(path, options, providers)
        except Exception as error:
            raise not_loaded("ONNX Runtime", path, error) from None
        return cls(session, str(path))

    def scores(self, images: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
        return self._signature.run(
            lambda batch: self._session.run([self._output], {self._input: batch})[0], images
        )


def _shape(node: Any) -> list[int | None]:
    return [side if isinstance(side, int) and side > 0 else None for side in node.shape]
