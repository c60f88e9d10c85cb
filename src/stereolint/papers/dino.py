"""DINOv2 (Oquab et al. 2023), frozen, from the files that Hugging Face holds.

`transformers` has this network too, but takes longer to import than all the rest of a command takes to run.
"""

import functools
import json
from collections.abc import Iterator

import torch
from safetensors.torch import load_file
from torch.nn import functional

from stereolint.papers.backbones import fetch, loading, standardised


class Dino:
    """Takes RGB pictures from 0 to 1, (n, 3, height, width), whose sides are multiples of `patch_px`."""

    def __init__(self, name: str, device: torch.device) -> None:
        with loading(name):
            config = json.loads(fetch(name, "config.json").read_bytes())
            if not str(config.get("model_type")).startswith("dinov2"):
                raise ValueError("it is not a DINOv2 model")
            self.patch_px: int = config["patch_size"]
            self._heads, self._depth = config["num_attention_heads"], config["num_hidden_layers"]
            self._epsilon, self._is_gated = config["layer_norm_eps"], config["use_swiglu_ffn"]
            tensors = load_file(fetch(name, "model.safetensors"))
        self._weights = {key.removeprefix("dinov2."): one.to(device, torch.float32) for key, one in tensors.items()}

    def features(self, pictures: torch.Tensor) -> torch.Tensor:
        """Each patch's features from two thirds of the way up and from the top, (n, channels, rows, columns)."""
        levels = [tokens for tokens, _ in self._layers(pictures)]
        chosen = levels[2 * (self._depth + 1) // 3 - 1], levels[-1]
        both = torch.cat([self._norm("layernorm", tokens) for tokens in chosen], dim=2)
        return both[:, 1:].unflatten(1, self._grid(pictures)).permute(0, 3, 1, 2)

    def attention(self, pictures: torch.Tensor) -> torch.Tensor:
        """Where the class token looks in the last layer, as the mean of its heads, (n, rows, columns)."""
        *_, (_, looks) = self._layers(pictures)
        return looks[:, :, 0, 1:].mean(dim=1).unflatten(1, self._grid(pictures))

    def _grid(self, pictures: torch.Tensor) -> tuple[int, int]:
        return pictures.shape[2] // self.patch_px, pictures.shape[3] // self.patch_px

    def _layers(self, pictures: torch.Tensor) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
        """The tokens after each layer, and that layer's attention."""
        tokens = self._embed(pictures)
        for layer in (f"encoder.layer.{number}" for number in range(self._depth)):
            seen, looks = self._attend(f"{layer}.attention", self._norm(f"{layer}.norm1", tokens))
            tokens = tokens + seen * self._weights[f"{layer}.layer_scale1.lambda1"]
            mixed = self._mix(f"{layer}.mlp", self._norm(f"{layer}.norm2", tokens))
            tokens = tokens + mixed * self._weights[f"{layer}.layer_scale2.lambda1"]
            yield tokens, looks

    def _embed(self, pictures: torch.Tensor) -> torch.Tensor:
        """The class token, and then a token for each patch."""
        projection = self._pair("embeddings.patch_embeddings.projection")
        patches = functional.conv2d(standardised(pictures), *projection, stride=self.patch_px)
        places = self._weights["embeddings.position_embeddings"]
        side = round((places.shape[1] - 1) ** 0.5)
        square = places[:, 1:].unflatten(1, (side, side)).permute(0, 3, 1, 2)
        patches = patches + functional.interpolate(square, patches.shape[2:], mode="bicubic")
        first = (self._weights["embeddings.cls_token"] + places[:, :1]).expand(len(pictures), -1, -1)
        return torch.cat([first, patches.flatten(2).transpose(1, 2)], dim=1)

    def _attend(self, name: str, tokens: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        query, key, value = (
            self._linear(f"{name}.attention.{role}", tokens).unflatten(2, (self._heads, -1)).transpose(1, 2)
            for role in ("query", "key", "value")
        )
        looks = (query @ key.transpose(2, 3) * query.shape[3] ** -0.5).softmax(dim=3)
        return self._linear(f"{name}.output.dense", (looks @ value).transpose(1, 2).flatten(2)), looks

    def _mix(self, name: str, tokens: torch.Tensor) -> torch.Tensor:
        if not self._is_gated:
            return self._linear(f"{name}.fc2", functional.gelu(self._linear(f"{name}.fc1", tokens)))
        gate, value = self._linear(f"{name}.weights_in", tokens).chunk(2, dim=2)
        return self._linear(f"{name}.weights_out", functional.silu(gate) * value)

    def _linear(self, name: str, tokens: torch.Tensor) -> torch.Tensor:
        return functional.linear(tokens, *self._pair(name))

    def _norm(self, name: str, tokens: torch.Tensor) -> torch.Tensor:
        return functional.layer_norm(tokens, tokens.shape[2:], *self._pair(name), self._epsilon)

    def _pair(self, name: str) -> tuple[torch.Tensor, torch.Tensor | None]:
        return self._weights[f"{name}.weight"], self._weights.get(f"{name}.bias")


load_dino = functools.cache(Dino)
