"""DINOv2 (Oquab et al. 2023), frozen: the features of each patch, and where the network looks."""

import functools

import torch

from stereolint.papers.backbones import fetch, loading, standardised


class Dino:
    """Takes RGB pictures from 0 to 1, (n, 3, height, width), whose sides are multiples of `patch_px`."""

    def __init__(self, name: str, device: torch.device) -> None:
        import transformers  # it takes seconds, and a scene with its own saliency map needs none of it

        transformers.logging.disable_progress_bar()
        with loading(name):
            folder = fetch(name, "config.json").parent
            config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
            if config.model_type != "dinov2":
                raise ValueError("it is not a DINOv2 model")
            fetch(name, "model.safetensors")
            # Only the plain form of attention gives its weights.
            model = transformers.Dinov2Model.from_pretrained(
                folder, use_safetensors=True, dtype=torch.float32, attn_implementation="eager"
            )
        self._model = model.requires_grad_(False).to(device)
        self.patch_px: int = config.patch_size

    def features(self, pictures: torch.Tensor) -> torch.Tensor:
        """Each patch's features from two thirds of the way up and from the top, (n, channels, rows, columns)."""
        output = self._model(standardised(pictures), output_hidden_states=True)
        middle = self._model.layernorm(output.hidden_states[2 * len(output.hidden_states) // 3])
        both = torch.cat([middle, output.last_hidden_state], dim=2)
        return both[:, 1:].unflatten(1, self._grid(pictures)).permute(0, 3, 1, 2)

    def attention(self, pictures: torch.Tensor) -> torch.Tensor:
        """Where the class token looks in the last layer, as the mean of its heads, (n, rows, columns)."""
        looks = self._model(standardised(pictures), output_attentions=True).attentions[-1]
        return looks[:, :, 0, 1:].mean(dim=1).unflatten(1, self._grid(pictures))

    def _grid(self, pictures: torch.Tensor) -> tuple[int, int]:
        return pictures.shape[2] // self.patch_px, pictures.shape[3] // self.patch_px


load_dino = functools.cache(Dino)
