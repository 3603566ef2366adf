"""Both encoders of an architecture."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor, nn

from core.classifier.patch_classes import PatchClasses
from core.model.architecture import Architecture
from core.model.storage import EncoderBundle
from core.networks.cnn import CNNEncoder
from core.networks.convnext_lora import ConvNeXtEncoder
from core.networks.encoder import Encoder, PatchEncoder
from core.networks.greenness import greenness
from core.networks.resize import Resize
from core.networks.vit import PromptedViT

EARLY_SHARE = 7 / 12  # of the ViT's blocks take as long as the ConvNeXt, in the shipped model


def build_encoders(
    architecture: Architecture, patch_classes: Sequence[str] = ()
) -> tuple[Encoder, PromptedViT]:
    """The encoders on their public weights, with the same untrained adapters every time."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        convnext = (
            ConvNeXtEncoder(architecture.convnext, architecture.rank)
            if architecture.rank
            else CNNEncoder(
                architecture.convnext, architecture.embedding, architecture.normalisation
            )
        )
        vit = PromptedViT(
            architecture.vit, architecture.prompts, architecture.side, architecture.subjects
        )
        for encoder in (convnext, vit):
            if patch_classes and isinstance(encoder, PatchEncoder):
                encoder.add_patch_head(PatchClasses(patch_classes))
    return convnext.eval(), vit.eval()


class DualEncoder(nn.Module):
    """A model's encoders as every engine runs them: pixels to the arrays of `EncoderOutputs`."""

    def __init__(self, model: EncoderBundle) -> None:
        super().__init__()
        made = model.config.architecture
        sides = made.served_sides or (made.side, made.side)
        self.for_convnext, self.for_vit = (
            nn.Identity() if side == made.side else Resize(made.side, side) for side in sides
        )
        self.convnext, self.vit = build_encoders(
            replace(made, side=sides[1]), model.config.patch_classes
        )
        self.convnext.load_adapters(model.adapters["convnext"])
        self.vit.load_adapters(model.adapters["vit"])
        self.convnext.merge()
        self._early_blocks = round(EARLY_SHARE * len(self.vit.net.blocks))
        self.eval().requires_grad_(False)

    def forward(self, pixels: Tensor) -> dict[str, Tensor]:
        return self.convnext_stage(pixels) | self.late_stage(**self.early_stage(pixels))

    def convnext_stage(self, pixels: Tensor) -> dict[str, Tensor]:
        embeddings, tokens = self.convnext.infer(self.for_convnext(pixels))
        outputs = {"convnext": embeddings, "green": greenness(pixels)}
        return outputs | _patch_outputs("convnext", self.convnext, tokens)

    def early_stage(self, pixels: Tensor) -> dict[str, Tensor]:
        """The ViT's first blocks, which an engine may run beside the ConvNeXt."""
        tokens = self.vit.tokenise(self.for_vit(pixels))
        return {"hidden": self.vit.blocks(tokens, slice(self._early_blocks))}

    def late_stage(self, hidden: Tensor) -> dict[str, Tensor]:
        embeddings, tokens = self.vit.read(self.vit.blocks(hidden, slice(self._early_blocks, None)))
        outputs = {"vit": embeddings, "tokens": tokens, "plant": self.vit.plant_chance(embeddings)}
        return outputs | _patch_outputs("vit", self.vit, tokens)


def _patch_outputs(name: str, encoder: Encoder, tokens: Tensor | None) -> dict[str, Tensor]:
    if not encoder.patch_head or tokens is None:
        return {}
    logits, scores = encoder.patch_head.read(tokens)
    return {f"{name}_logits": logits, f"{name}_scores": scores}
