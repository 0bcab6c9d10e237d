"""Runs every training. A caller gives the model, its batches, its loss and its validation."""

import hashlib
import math
import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

from models.errors import UserError
from models.nn.encoder import serving_dtype
from models.storage import load_model, save_model
from models.training.progress import notes, progress

Batch = TypeVar("Batch")
CHECKPOINT_SECONDS = 60.0


@dataclass(frozen=True)
class Plan:
    epochs: int = 10
    learning_rate: float = 1e-3
    weight_decay: float = 0.01
    warmup: float = 0.05  # The share of the run over which the rate rises. It then falls in a line to zero.
    clip: float = 1.0
    patience: int | None = 3  # Epochs without a new best, after which the run stops.
    monitor: str = "loss"  # The validation figure that picks the best epoch.
    maximize: bool = False
    seconds: float | None = None  # The rate follows the clock when that runs out before the epochs do.
    seed: int = 0
    checkpoints: Path | None = None  # A folder. The same run resumes from it.
    bfloat16_on_cpu: bool = False  # Twice as fast for wide layers, where the processor has it. A GPU always uses it.
    quiet: bool = False

    def merit(self, figures: Mapping[str, float]) -> tuple[float, float]:
        """On a few rows the monitored figure often ties, and the loss then decides."""
        return figures[self.monitor] * (1 if self.maximize else -1), -figures.get("loss", 0.0)

    def rate(self, done: float) -> float:
        if done < self.warmup:
            return done / self.warmup
        return 1 - min(1.0, (done - self.warmup) / (1 - self.warmup))


@dataclass
class History:
    training_loss: list[float] = field(default_factory=list)
    validation: list[dict[str, float]] = field(default_factory=list)
    best_epoch: int = 0  # Counted from 0, so it indexes both curves.
    seconds: float = 0.0

    @property
    def best(self) -> dict[str, float]:
        return self.validation[self.best_epoch]

    def curve(self, figure: str = "loss") -> list[float]:
        return [figures[figure] for figures in self.validation]


class DivergedError(UserError):
    pass


def training_device() -> torch.device:
    # cuDNN compiles its attention anew for every shape, and batches of text have hundreds.
    torch.backends.cuda.enable_cudnn_sdp(False)
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def shuffled_batches(rows: int, size: int) -> tuple[Tensor, ...]:
    return torch.randperm(rows).split(size)


def fit(
    model: nn.Module,
    batches: Callable[[int], Collection[Batch]],
    loss: Callable[[Batch], Tensor],
    validate: Callable[[], Mapping[str, float]] | None,
    plan: Plan,
    *,
    name: str = "Training",
    groups: Sequence[dict[str, Any]] | None = None,
    before_epoch: Callable[[int], None] | None = None,
    data: Iterable[object] = (),
) -> History:
    """Leaves `model` on `training_device()`, in evaluation mode, with its best epoch's weights.

    `batches(epoch)` may shuffle with torch's generator, which is seeded. `groups` are the optimizer's parameter
    groups. `data` tells this run's checkpoint from that of a run on other rows.
    """
    run = _Run(model, plan, groups, name, data)
    history = run.history
    console = notes(plan.quiet)
    if run.resume():
        console.print(f"{name}: resuming from a checkpoint.")
    with progress(name, console) as show:
        while not run.finished:
            epoch = len(history.training_loss)
            if before_epoch:
                before_epoch(epoch)
            torch.manual_seed(plan.seed * 100_003 + epoch)
            run.train_epoch(batches(epoch), loss, show)
            model.eval()
            with torch.no_grad(), run.autocast():
                figures = {key: float(value) for key, value in validate().items()} if validate else {}
            run.close_epoch(figures)
            shown = "".join(
                f", {'' if key.startswith('training ') else 'validation '}{key} {value:.4f}"
                for key, value in figures.items()
            )
            console.print(f"{name}, epoch {epoch + 1}: loss {history.training_loss[-1]:.4f}{shown}")
    if run.best_weights:
        model.load_state_dict(run.best_weights)
    model.eval().zero_grad()
    return history


class _Run:
    """Holds all that changes during a run, and so all that a checkpoint holds."""

    def __init__(
        self, model: nn.Module, plan: Plan, groups: Sequence[dict[str, Any]] | None, name: str, data: Iterable[object]
    ) -> None:
        self.path = plan.checkpoints and plan.checkpoints / f"{_identity(model, plan, name, data)}.safetensors"
        self.device = training_device()
        self.model = model.to(self.device)
        self.plan = plan
        self.optimizer = torch.optim.AdamW(
            groups or model.parameters(), plan.learning_rate, weight_decay=plan.weight_decay, fused=True
        )
        self.peak_rates = [group["lr"] for group in self.optimizer.param_groups]
        # cuDNN's LSTM may run in float16 under any autocast, where small gradients would vanish unscaled.
        self.scaler = torch.amp.GradScaler(self.device.type, 1024.0, enabled=self.device.type == "cuda")
        self.history = History()
        self.best_weights: dict[str, Tensor] = {}
        self.step = 0  # Within the epoch.
        self.loss_sum = torch.zeros((), device=self.device)
        self.random_state: Tensor | None = None
        self.finished = False
        self.started = self.saved = time.monotonic()

    def autocast(self) -> torch.autocast:
        halved = self.device.type == "cuda" or (self.plan.bfloat16_on_cpu and serving_dtype() == torch.bfloat16)
        return torch.autocast(self.device.type, torch.bfloat16, enabled=halved)

    def time_used(self) -> float:
        self.history.seconds = time.monotonic() - self.started
        return self.history.seconds / (self.plan.seconds or math.inf)

    def train_epoch(
        self, batches: Collection[Batch], loss: Callable[[Batch], Tensor], report: Callable[[float], None]
    ) -> None:
        if not len(batches):
            raise UserError("There are no rows to train on. Give a file with more rows.")
        if self.step and self.random_state is not None:
            torch.set_rng_state(self.random_state)
        self.model.train()
        parameters = [parameter for group in self.optimizer.param_groups for parameter in group["params"]]
        for batch in islice(batches, self.step, None):
            epochs_done = len(self.history.training_loss) + (self.step + 0.5) / len(batches)
            done = max(epochs_done / self.plan.epochs, self.time_used())
            for group, peak in zip(self.optimizer.param_groups, self.peak_rates, strict=True):
                group["lr"] = peak * self.plan.rate(done)
            with self.autocast():
                value = loss(batch)
            self.optimizer.zero_grad()
            self.scaler.scale(value).backward()
            self.scaler.unscale_(self.optimizer)
            nn.utils.clip_grad_norm_(parameters, self.plan.clip)
            self.scaler.step(self.optimizer)
            self.scaler.update()
            self.loss_sum += value.detach()  # Stays on the device: reading it would wait for the GPU.
            self.step += 1
            report(done)
            if done >= 1:
                break
            if time.monotonic() - self.saved > CHECKPOINT_SECONDS:
                self.save()

    def close_epoch(self, figures: dict[str, float]) -> None:
        self.require_finite(figures.get("loss", 0.0))
        history, plan = self.history, self.plan
        epoch = len(history.training_loss)
        history.training_loss.append(self.loss_sum.item() / self.step)
        history.validation.append(figures)
        self.step = 0
        self.loss_sum.zero_()
        if not figures:
            history.best_epoch = epoch
        elif not epoch or plan.merit(figures) > plan.merit(history.best):
            history.best_epoch = epoch
            self.best_weights = {key: tensor.detach().clone() for key, tensor in self.model.state_dict().items()}
        stalled = plan.patience is not None and epoch - history.best_epoch >= max(1, plan.patience)
        self.finished = self.time_used() >= 1 or stalled or epoch + 1 >= plan.epochs
        self.save()

    def require_finite(self, figure: float = 0.0) -> None:
        total = self.loss_sum + figure + sum(parameter.detach().sum() for parameter in self.model.parameters())
        if not total.isfinite():
            raise DivergedError("Training diverged, and no model was saved. Try a lower learning rate.")

    def save(self) -> None:
        self.saved = time.monotonic()
        self.require_finite()
        if not self.path:
            return
        parts = {"model": self.model.state_dict(), "best": self.best_weights}
        parts |= {str(number): moments for number, moments in self.optimizer.state_dict()["state"].items()}
        parts["run"] = {"loss_sum": self.loss_sum, "random_state": torch.get_rng_state()}
        tensors = {f"{part}/{key}": tensor for part, held in parts.items() for key, tensor in held.items()}
        save_model(self.path, tensors, {"history": vars(self.history), "step": self.step, "finished": self.finished})

    def resume(self) -> bool:
        if not self.path or not self.path.exists():
            return False
        try:
            tensors, settings = load_model(self.path)
        except UserError:
            return False  # A damaged checkpoint costs only the time that it would have saved.
        self.path.touch()  # Marks it as this run's, for whoever clears up afterwards.
        parts: dict[str, dict[str, Tensor]] = {}
        for key, tensor in tensors.items():
            part, _, rest = key.partition("/")
            parts.setdefault(part, {})[rest] = tensor
        self.model.load_state_dict(parts["model"])
        self.best_weights = parts.get("best", {})
        moments = {int(part): held for part, held in parts.items() if part.isdigit()}
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": moments})
        self.loss_sum += parts["run"]["loss_sum"]
        self.random_state = parts["run"]["random_state"]
        vars(self.history).update(settings["history"])
        self.step, self.finished = settings["step"], settings["finished"]
        self.started = time.monotonic() - self.history.seconds
        return True


def _identity(model: nn.Module, plan: Plan, name: str, data: Iterable[object]) -> str:
    digest = hashlib.sha256(repr((name, replace(plan, quiet=False), model)).encode())
    for tensor in model.state_dict().values():
        digest.update(tensor.detach().cpu().reshape(-1).view(torch.uint8).numpy().data)
    for item in data:
        digest.update(item if isinstance(item, bytes) else repr(item).encode())
    return digest.hexdigest()[:24]
