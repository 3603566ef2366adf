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
        self.eval().requires_grad_(False)

    def forward(self, pixels: Tensor) -> dict[str, Tensor]:
        convnext, coarse = self.convnext.infer(self.for_convnext(pixels))
        vit, tokens = self.vit.infer(self.for_vit(pixels))
        outputs = {"convnext": convnext, "vit": vit, "tokens": tokens}
        outputs |= {"plant": self.vit.plant_chance(vit), "green": greenness(pixels)}
        heads = ((self.convnext.patch_head, coarse), (self.vit.patch_head, tokens))
        if results := [head.read(each) for head, each in heads if head and each is not None]:
            outputs["logits"] = torch.stack([logits for logits, _ in results], dim=1)
            outputs |= {f"scores_{at}": scores for at, (_, scores) in enumerate(results)}
        return outputs
