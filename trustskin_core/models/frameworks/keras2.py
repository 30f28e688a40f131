"""A network that Keras 2 saved, rebuilt from Keras 3's layers. Nothing in the file is run."""

import base64
import operator
import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from trustskin_core.models.backend import keras

Config = dict[str, Any]
_MODELS = ("Sequential", "Functional", "Model")
# These would load code, or another file.
_RUNS_CODE = re.compile(r"Lambda|TFSMLayer|Torch|Jax|Flax|Pipeline|Lookup|Vectorization")
# They act only in training. RandomCrop is not one of them.
_AUGMENTATIONS = re.compile(
    r"Random(Flip|Rotation|Zoom|Contrast|Brightness|Translation|Height|Width)"
)
_ONLY_FOR_TRAINING = re.compile(r".*_(initializer|regularizer|constraint)|seed|trainable|dtype")
_DROPPED = ("batch_input_shape", "query_shape", "key_shape", "value_shape", "time_major")
_CONSTANT = "_CONSTANT_VALUE"
# Keras 2.12 and 2.13 kept the layers' weights under the second name.
_LAYER_FOLDERS = ("layers", "_layer_checkpoint_dependencies")


class NotRebuiltError(Exception):
    """The message names what the network has that cannot be rebuilt."""


@dataclass(eq=False)
class Part:
    """A layer or a model as the file has it. `made` is its Keras 3 form, `within` its layers."""

    kind: str
    config: Config
    made: Any = None
    within: list["Part"] = field(default_factory=list)

    @property
    def is_model(self) -> bool:
        return self.kind in _MODELS

    @property
    def name(self) -> str:
        return str(self.config.get("name", self.kind))

    def __call__(self, given: Any, **keywords: Any) -> Any:
        if self.made is None:
            self.made = _model(self, given) if self.is_model else _layer(self)
        return self.made(given, **keywords)


def rebuilt(described: Config) -> Part:
    whole = _part(_plain(described))
    if not whole.is_model:
        raise NotRebuiltError(f"the custom model {whole.kind}")
    whole.made = _model(whole, None)
    return whole


def _part(entry: Config) -> Part:
    config = entry["config"]
    config = {"layers": config} if isinstance(config, list) else config  # before Keras 2.2.3
    config = {"name": entry.get("name", entry["class_name"])} | config
    return Part(entry["class_name"], config, within=[*map(_part, config.get("layers") or ())])


def _plain(value: Any) -> Any:
    """Keras's JSON, with the tuples, slices and arrays that it spells out."""
    if isinstance(value, list):
        return [*map(_plain, value)]
    if not isinstance(value, dict):
        return value
    value = {key: _plain(each) for key, each in value.items()}
    if set(value) == {"start", "stop", "step"}:
        return slice(value["start"], value["stop"], value["step"])
    content: Any = value.get("items", value.get("config"))
    match value.get("class_name"):
        case "__ellipsis__":
            return ...
        case "__tuple__" | "__numpy__" | "__tensor__":
            content = content["value"] if isinstance(content, dict) else content
            return tuple(content) if value["class_name"] == "__tuple__" else content
    return value


def _model(part: Part, given: Any) -> Any:
    shapes = [each.shape for each in keras.tree.flatten(given)] if given is not None else None
    inputs = [keras.Input(shape[1:]) for shape in shapes or _input_shapes(part)]
    if part.kind == "Sequential":
        output = inputs[0]
        for each in part.within:
            output = output if each.kind == "InputLayer" else each(output)
    else:
        output = _connected(part, inputs)
    return keras.Model(_alone(inputs), output, name=part.name.replace("/", "_"))


def _input_shapes(part: Part) -> list[Any]:
    if shape := part.config.get("batch_input_shape") or part.config.get("build_input_shape"):
        return [shape]
    if not part.within:
        raise NotRebuiltError("no input shape")
    named = {each.name: each for each in part.within}
    first = [named[name] for name, *_ in _places(part.config.get("input_layers"))]
    return [shape for each in first or part.within[:1] for shape in _input_shapes(each)]


def _connected(part: Part, inputs: list[Any]) -> Any:
    """Each call waits until the calls that it depends on have been made."""
    config, entries = part.config, part.config["layers"]
    # Some versions count a nested model's calls from 1.
    first: dict[str, int] = {}
    used = [config["output_layers"], *(each["inbound_nodes"] for each in entries)]
    for name, call, *_ in _places(used):
        first[name] = min(call, first.get(name, call))
    outputs = {
        (place[0], 0): [each]
        for place, each in zip(_places(config["input_layers"]), inputs, strict=True)
    }

    def resolved(value: Any) -> Any:
        if _is_place(value):
            name, call, which = value[:3]
            return which if name == _CONSTANT else outputs[name, call - first[name]][which]
        if isinstance(value, dict):
            return {key: resolved(each) for key, each in value.items()}
        return [*map(resolved, value)] if isinstance(value, list) else value

    due = deque(
        (each, call, node)
        for each, entry in zip(part.within, entries, strict=True)
        for call, node in enumerate(entry["inbound_nodes"])
    )
    waited = 0
    while due:
        each, call, node = due.popleft()
        try:
            given, keywords = resolved(node), resolved([*next(_places(node)), {}][3] or {})
        except KeyError:
            if (waited := waited + 1) > len(due):
                raise NotRebuiltError("layers that are not connected") from None
            due.append((each, call, node))
            continue
        waited = 0
        outputs[each.name, call] = keras.tree.flatten(each(_alone(given), **keywords))
    return _alone(resolved(config["output_layers"]))


def _is_place(value: Any) -> bool:
    """Whether this refers to a tensor, by layer name, call, output and optional keywords."""
    return isinstance(value, list) and len(value) > 2 and [*map(type, value[:2])] == [str, int]


def _places(value: Any) -> Iterator[list[Any]]:
    if _is_place(value):
        yield value
        value = value[3:]
    if isinstance(value, list | dict):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _places(each)


def _alone(values: Any) -> Any:
    return values[0] if isinstance(values, list) and len(values) == 1 else values


def _layer(part: Part) -> Callable[..., Any]:
    kind, name = part.kind, part.name.replace("/", "_")
    if kind in ("TFOpLambda", "SlicingOpLambda"):
        return _operation(part.config["function"])
    if kind == "Lambda":
        return _preprocess_input(part.config)
    if _AUGMENTATIONS.fullmatch(kind):
        return keras.layers.Identity(name=name)
    made = getattr(keras.layers, kind, None)
    if not isinstance(made, type) or _RUNS_CODE.search(kind):
        raise NotRebuiltError(f"the custom layer {kind}")
    config = {
        key: value
        for key, value in part.config.items()
        if not (_ONLY_FOR_TRAINING.fullmatch(key) or key in _DROPPED)
    }
    if kind.startswith(("Depthwise", "Separable")) or kind.endswith("Transpose"):
        config.pop("groups", None)
    if kind == "BatchNormalization":
        config["axis"] = _alone(config["axis"])
    if kind == "LeakyReLU":
        config["negative_slope"] = config.pop("alpha")
    for key in config.keys() & {"activation", "recurrent_activation"}:
        config[key] = _activation(config[key])
    for key in config.keys() & {"layer", "backward_layer"}:
        config[key] = _layer(_part(config[key]))
    return made(**config | {"name": name})


def _activation(given: Any) -> Any:
    if isinstance(given, dict):
        given = given["config"] if isinstance(given["config"], str) else _layer(_part(given))
    if given == "hard_sigmoid":  # Keras 3 gave this name another slope
        return lambda x: keras.ops.clip(0.2 * x + 0.5, 0, 1)
    if isinstance(given, str) and not hasattr(keras.activations, given):
        raise NotRebuiltError(f"the custom activation {given}")
    return given


def _preprocess_input(config: Config) -> Callable[..., Any]:
    """A Lambda holds bytecode, which is only searched for the name of Keras's own function."""
    module = re.search(r"keras(\.src)?\.applications\.(\w+)$", str(config.get("module")))
    application = module and getattr(keras.applications, module[2], None)
    if application and b"preprocess_input" in base64.b64decode(config["function"][0]):
        prepare = partial(application.preprocess_input, **config.get("arguments") or {})
        return lambda images, **_: prepare(images)
    raise NotRebuiltError("a Lambda layer")


def _divide(x: Any, y: Any) -> Any:
    """Divide with a layer, so that a model that takes values up to 255 can be recognised."""
    return keras.layers.Rescaling(1 / y)(x) if isinstance(y, int | float) else x / y


def _operation(function: str) -> Callable[..., Any]:
    """What `preprocess_input` and plain arithmetic leave in a network."""
    operations: dict[str, Callable[..., Any]] = {
        "add": operator.add,
        "bias_add": operator.add,
        "subtract": operator.sub,
        "multiply": operator.mul,
        "truediv": _divide,
        "divide": _divide,
        "getitem": operator.getitem,
    }
    name = function.rpartition(".")[2]
    if name == "cast":
        return lambda x, dtype, **_: keras.ops.cast(x, dtype)
    if name not in operations:
        raise NotRebuiltError(f"the TensorFlow operation {function}")

    def apply(x: Any, **keywords: Any) -> Any:
        [y] = (keywords[key] for key in ("y", "bias", "slice_spec") if key in keywords)
        if name == "getitem":
            return x[tuple(y) if isinstance(y, list) else y]
        x, y = (np.array(each, np.float32) if isinstance(each, list) else each for each in (x, y))
        return operations[name](x, y)

    return apply


def assign_h5(whole: Part, stored: Any) -> None:
    """Load .h5 weights. Each top-level layer has one list, with its trainable weights first."""
    for part in whole.within:
        trained, fixed = _in_h5_order(part)
        if variables := trained + fixed:
            group = stored[part.name]
            names = [
                name if isinstance(name, str) else name.decode()
                for key in sorted(group.attrs, key=_numbered)  # a long list is cut into several
                if key.startswith("weight_names")
                for name in group.attrs[key]
            ]
            _assign(part, variables, [group[name] for name in names if "StateVar" not in name])


def _in_h5_order(part: Part) -> tuple[list[Any], list[Any]]:
    trained, fixed = [], []
    if part.is_model:
        for theirs in map(_in_h5_order, part.within):
            trained += theirs[0]
            fixed += theirs[1]
    elif isinstance(part.made, keras.Layer):
        trained, fixed = part.made.trainable_weights, part.made.non_trainable_weights
    return (trained, fixed) if part.config.get("trainable", True) else ([], trained + fixed)


def assign_keras(whole: Part, stored: Any) -> None:
    """A layer's weights are filed under its kind, numbered in the order of the model's layers."""
    by_kind = defaultdict(list)
    folder: Any = next((stored[name] for name in _LAYER_FOLDERS if name in stored), {})
    for name in sorted(folder, key=_numbered):
        by_kind[re.sub(r"_\d+$|_", "", name)].append(folder[name])
    for part in whole.within:
        groups = by_kind[part.kind.lower()]
        group = groups.pop(0) if groups else {}
        if part.is_model:
            assign_keras(part, group)
        elif isinstance(part.made, keras.Layer) and part.made.weights:
            pairs = _paired(part.made, group)
            found = [pairs[id(each)] for each in part.made.weights if id(each) in pairs]
            _assign(part, part.made.weights, found)


def _paired(layer: Any, group: Any) -> dict[int, Any]:
    """A layer's own weights, and those of the layers that it holds as attributes."""
    own = group.get("vars", {})
    pairs = dict(
        zip(map(id, layer.weights), (own[str(at)] for at in range(len(own))), strict=False)
    )
    for name in group:
        if isinstance(inner := getattr(layer, name, None), keras.Layer):
            pairs |= _paired(inner, group[name])
    return pairs


def _assign(part: Part, variables: list[Any], arrays: list[Any]) -> None:
    if [tuple(each.shape) for each in variables] != [each.shape for each in arrays]:
        raise NotRebuiltError(f"weights that do not fit its layer {part.name!r}")
    for variable, array in zip(variables, arrays, strict=True):
        variable.assign(np.asarray(array))
    _finish(part)


def _finish(part: Part) -> None:
    if isinstance(part.made, keras.layers.Normalization):
        part.made.finalize_state()
    for each in part.within:
        _finish(each)


def _numbered(name: str) -> tuple[int, str]:
    return len(name), name
