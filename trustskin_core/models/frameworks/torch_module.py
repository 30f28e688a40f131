"""A `torch.nn.Module` that takes images with their channels first."""

import copy
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import numpy as np

from trustskin_core.models.classifier import Differentiable, Layer
from trustskin_core.models.frameworks.signature import scores_among
from trustskin_core.runtime.heavy import loading

with loading("torch"):
    import torch

_SQUASHING = ("softmax", "log_softmax", "sigmoid")


class TorchModule(Differentiable):
    """The user's module is left as it was: on its device, in its mode, with no gradients."""

    tools: tuple[str, ...] = ("torch",)

    def __init__(self, module: Any, name: str) -> None:
        self.name = name
        weight = next((each for each in module.parameters() if each.is_floating_point()), None)
        self._like = torch.zeros(0) if weight is None else weight.new_zeros(0)
        accelerator = torch.accelerator.current_accelerator(check_available=True)
        if accelerator is not None and self._like.device.type == "cpu":
            module, self._like = copy.deepcopy(module).to(accelerator), self._like.to(accelerator)
        self.module = module

    def scores(self, images: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
        with self._evaluating():
            return _array(self._forward(images))

    def _forward(self, images: np.ndarray) -> Any:
        return scores_among(self.name, self.module(self.tensor(images)), self.expected)

    def tensor(self, images: np.ndarray) -> Any:
        return torch.tensor(images).permute(0, 3, 1, 2).contiguous().to(self._like)

    def layers(self, images: np.ndarray) -> list[Layer]:
        found = []

        def note(name: str, module: Any, given: Any, output: Any) -> None:
            if torch.is_tensor(output):
                shape = tuple(_channels_last(output, images).shape[1:])
                weights = any(True for _ in module.parameters())
                found.append(Layer(name, shape, weights, isinstance(module, torch.nn.LayerNorm)))

        with self._evaluating(), ExitStack() as stack:
            for name, module in self.module.named_modules():
                # Hooks do not run in a compiled module.
                if name and not isinstance(module, torch.jit.ScriptModule):
                    stack.enter_context(module.register_forward_hook(partial(note, name)))
            self.module(self.tensor(images))
        return found

    def gradients(
        self, layer: Layer, images: np.ndarray, targets: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        return self.scored_gradients(layer, images, lambda scores: targets)

    def scored_gradients(
        self, layer: Layer, images: np.ndarray, choose: Callable[[np.ndarray], np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        seen = []

        def watch(module: Any, given: Any, output: Any) -> Any:
            torch.set_grad_enabled(True)  # the layers before this one need no graph
            seen.append(output.detach().requires_grad_())
            return seen[-1].clone()  # what follows may work in place

        with self._evaluating(), self.module.get_submodule(layer.name).register_forward_hook(watch):
            with _SoftmaxInputs() as unsquashed:
                scores = self._forward(images)
            logits, targets = unsquashed.before(scores), choose(_array(scores))
            arrange = partial(_channels_last, images=images)
            return _differentiated(logits, seen[-1:], targets, arrange)[0]

    def attention(
        self, images: np.ndarray, targets: np.ndarray
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        """Each block's attention and its gradients. Only a Transformers model gives them."""
        if not hasattr(self.module, "set_attn_implementation"):
            return []
        with self._evaluating(), torch.enable_grad(), ExitStack() as stack:
            implementation = self.module.config._attn_implementation
            stack.callback(self.module.set_attn_implementation, implementation)
            self.module.set_attn_implementation("eager")
            result = self.module(self.tensor(images).requires_grad_(), output_attentions=True)
            if not (weights := list(getattr(result, "attentions", None) or ())):
                return []
            return _differentiated(result.logits, weights, targets, lambda each: each)

    @contextmanager
    def _evaluating(self) -> Iterator[None]:
        modes = [(module, module.training) for module in self.module.modules()]
        self.module.eval()
        try:
            with torch.no_grad():
                yield
        finally:
            for module, training in modes:
                module.training = training


class _SoftmaxInputs(torch.overrides.TorchFunctionMode):
    """Records a softmax's input, because its output has no gradient for a confident prediction."""

    def __init__(self) -> None:
        super().__init__()
        self._seen: list[tuple[Any, Any]] = []

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        output = func(*args, **kwargs or {})
        if args and getattr(func, "__name__", "") in _SQUASHING:
            self._seen.append((args[0], output))
        return output

    def before(self, scores: Any) -> Any:
        return next((given for given, output in self._seen if output is scores), scores)


def _differentiated(
    logits: Any, tensors: list[Any], targets: np.ndarray, arrange: Callable[[Any], Any]
) -> list[tuple[np.ndarray, np.ndarray]]:
    chosen = logits.reshape(len(logits), -1).gather(
        1, torch.tensor(targets, device=logits.device).long()
    )
    by_target = [
        torch.autograd.grad(each.sum(), tensors, retain_graph=True, materialize_grads=True)
        for each in chosen.unbind(1)
    ]
    return [
        (_array(arrange(tensor)), np.stack([_array(arrange(each)) for each in gradients], axis=1))
        for tensor, *gradients in zip(tensors, *by_target, strict=True)
    ]


def _channels_last(output: Any, images: np.ndarray) -> Any:
    """Move the channels last, unless the image's proportions show that they already are."""
    if output.ndim != 4:
        return output
    _, first, second, third = output.shape
    aspect = images.shape[1] / images.shape[2]
    already = abs(np.log(first / second / aspect)) < abs(np.log(second / third / aspect))
    return output if already else output.permute(0, 2, 3, 1)


def _array(tensor: Any) -> np.ndarray:
    return tensor.detach().float().cpu().numpy()
