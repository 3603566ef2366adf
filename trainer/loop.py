"""The one training loop: an encoder's top, over cached activations."""

import io
import math
import time
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from core.files import write_atomically
from core.linear import fit_linear, unit
from core.losses.softmax import Softmax
from core.losses.sphereface import SphereFace
from core.progress import track
from data.splits import Example
from trainer.activations import Activations
from trainer.recipes import Schedule

LOSSES: dict[str, Callable[[Tensor], nn.Module]] = {"sphereface": SphereFace, "softmax": Softmax}
PROBE_PHOTOS = 30  # of each label, for the class weights' starting point
WARM_UP = 0.05  # share of the run
SAVE_EVERY = 30.0  # seconds
MICRO_BATCH = 8  # photos a pass on a CPU; gradients add up to the schedule's batch


def train_encoder(
    activations: Activations,
    examples: Sequence[Example],
    schedule: Schedule,
    checkpoint: Path,
    title: str,
) -> None:
    """Train `activations.encoder` in place, continuing from `checkpoint` if it exists.

    Each step seeds its own randomness, so a resumed run ends with the same weights.
    """
    encoder, device = activations.encoder, activations.device
    targets = np.unique([example.photo.label for example in examples], return_inverse=True)[1]
    saved = torch.load(checkpoint, device, weights_only=True) if checkpoint.exists() else None
    if saved:
        centre, weight = saved["centre"], saved["loss"]["weight"]
    else:
        centre, weight = _linear_probe(activations, examples, targets, title)
    loss = LOSSES[schedule.loss](weight).to(device)
    peaks = (schedule.rate, schedule.head_rate)
    groups = [encoder.trained_parameters().values(), loss.parameters()]
    optimiser = torch.optim.AdamW([{"params": list(group)} for group in groups])
    if saved:
        encoder.load_state_dict(saved["encoder"], strict=False)
        loss.load_state_dict(saved["loss"])
        optimiser.load_state_dict(saved["optimiser"])

    batches = _batches(len(examples), schedule)
    first = saved["step"] if saved else 0
    micro = MICRO_BATCH if device.type == "cpu" else schedule.batch
    last_save = time.monotonic()
    encoder.train()
    for step in track(range(first, len(batches)), f"{title}: training", "step", done=first):
        torch.manual_seed(step)
        progress = step / len(batches)
        for group, peak in zip(optimiser.param_groups, peaks, strict=True):
            warmth = min(1, (step + 1) / (WARM_UP * len(batches)))
            group["lr"] = peak * warmth * (1 + math.cos(math.pi * progress)) / 2
        epoch, batch = batches[step]
        optimiser.zero_grad()
        for start in range(0, len(batch), micro):
            part = batch[start : start + micro]
            x = activations.load([examples[i] for i in part], list((part + epoch) % schedule.views))
            embeddings = encoder.top(_drop_patches(x, schedule.kept_tokens)) - centre
            value = loss(embeddings, torch.from_numpy(targets[part]).to(device), progress)
            (value * len(part) / len(batch)).backward()
        optimiser.step()

        if time.monotonic() - last_save > SAVE_EVERY or step + 1 == len(batches):
            state = {
                "step": step + 1,
                "centre": centre,
                "encoder": encoder.trained_parameters(),
                "loss": loss.state_dict(),
                "optimiser": optimiser.state_dict(),
            }
            buffer = io.BytesIO()
            torch.save(state, buffer)
            write_atomically(checkpoint, buffer.getvalue())
            last_save = time.monotonic()
    encoder.eval()


def _linear_probe(
    activations: Activations, examples: Sequence[Example], targets: np.ndarray, title: str
) -> tuple[Tensor, Tensor]:
    """The embeddings' mean and class weights. A random head would first undo the pretraining."""
    seen: Counter[int] = Counter()
    chosen = []
    for index in np.random.default_rng(0).permutation(len(examples)):
        seen[targets[index]] += 1
        if seen[targets[index]] <= PROBE_PHOTOS:
            chosen.append(index)
    embeddings = activations.embed([examples[i] for i in chosen], f"{title}: linear probe")
    centre = embeddings.mean(axis=0)
    weight = fit_linear(unit(embeddings - centre), targets[chosen], len(seen))
    device = activations.device
    return torch.tensor(centre, device=device), torch.tensor(weight.T.copy(), device=device)


def _batches(count: int, schedule: Schedule) -> list[tuple[int, np.ndarray]]:
    rng = np.random.default_rng(0)
    per_epoch = math.ceil(count / schedule.batch)
    return [
        (epoch, batch)
        for epoch in range(schedule.epochs)
        for batch in np.array_split(rng.permutation(count), per_epoch)
    ]


def _drop_patches(tokens: Tensor, kept: float) -> Tensor:
    """Keep the class token and a random share of each photo's patches."""
    if kept == 1:
        return tokens
    patches = tokens[:, 1:]
    order = torch.rand(patches.shape[:2], device=tokens.device).argsort(dim=1)
    chosen = order[:, : math.ceil(kept * patches.shape[1]), None]
    return torch.cat([tokens[:, :1], patches.take_along_dim(chosen, dim=1)], dim=1)
