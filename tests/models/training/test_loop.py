import math
from dataclasses import replace

import pytest
import torch
from torch import nn
from torch.nn import functional

from models.errors import UserError
from models.training import loop
from models.training.loop import DivergedError, Plan, fit, shuffled_batches

PLAN = Plan(epochs=4, learning_rate=0.2, weight_decay=0, patience=None, quiet=True)
INPUTS = torch.linspace(-1, 1, 40)[:, None]


class Line:
    """Fits y = 3x + 1 through dropout, so that every step draws random numbers."""

    def __init__(self, killed_at=None):
        torch.manual_seed(0)
        self.model = nn.Sequential(nn.Dropout(0.01), nn.Linear(1, 1))
        self.steps = 0
        self.killed_at = killed_at

    def loss(self, rows):
        self.steps += 1
        if self.steps == self.killed_at:
            raise KeyboardInterrupt
        inputs = INPUTS[rows].to(loop.training_device())
        return functional.mse_loss(self.model(inputs), 3 * inputs + 1)

    def fit(self, plan=PLAN, validate=None, **options):
        return fit(self.model, lambda epoch: shuffled_batches(40, 4), self.loss, validate, plan, **options)

    @property
    def weights(self):
        return [parameter.item() for parameter in self.model.parameters()]


def test_it_learns_and_records_the_curve():
    line = Line()
    history = line.fit(replace(PLAN, epochs=8))
    assert line.weights == pytest.approx([3, 1], abs=0.15)
    assert len(history.training_loss) == 8
    assert history.training_loss[-1] < history.training_loss[0] / 10
    assert not line.model.training


def test_the_rate_rises_and_then_falls():
    plan = Plan(warmup=0.2)
    assert [plan.rate(done) for done in (0.1, 0.2, 0.6, 1, 2)] == pytest.approx([0.5, 1, 0.5, 0, 0])
    assert Plan(warmup=0).rate(0) == 1


@pytest.mark.parametrize(("maximize", "figures"), [(False, [3, 1, 2, 2, 0]), (True, [1, 3, 2, 2, 9])])
def test_early_stopping_restores_the_best_weights(maximize, figures):
    line, weights = Line(), []

    def validate():
        weights.append(line.weights)
        return {"figure": figures[len(weights) - 1]}

    history = line.fit(replace(PLAN, epochs=9, patience=2, monitor="figure", maximize=maximize), validate)
    assert (history.best_epoch, history.curve("figure")) == (1, figures[:4])
    assert line.weights == weights[1] != weights[3]


def test_a_tie_goes_to_the_lower_loss():
    losses = iter([3, 2, 1, 2])
    history = Line().fit(replace(PLAN, monitor="error"), lambda: {"error": 0.5, "loss": next(losses)})
    assert history.best_epoch == 2


def test_groups_have_their_own_rates_and_the_hook_can_freeze():
    line = Line()
    slope, offset = line.model.parameters()
    start, seen = line.weights, []

    def freeze_after_one(epoch):
        seen.append(slope.item())
        slope.requires_grad_(epoch < 1)

    line.fit(groups=[{"params": [slope]}, {"params": [offset], "lr": 0.0}], before_epoch=freeze_after_one)
    assert seen[0] != seen[1] == slope.item()
    assert offset.item() == start[1]


def test_gradients_are_clipped():
    line, norms = Line(), []
    line.fit(
        replace(PLAN, clip=0.01),
        lambda: norms.append(math.hypot(*(p.grad.item() for p in line.model.parameters()))) or {"loss": 0},
    )
    assert norms[0] == pytest.approx(0.01, rel=0.01)


def test_divergence_is_an_error_and_leaves_no_checkpoint(tmp_path):
    model = nn.Linear(1, 1)
    with pytest.raises(DivergedError):
        fit(model, lambda epoch: [0], lambda _: model.bias.sum() * math.nan, None, replace(PLAN, checkpoints=tmp_path))
    assert not list(tmp_path.glob("*.safetensors"))


def test_no_batches_is_a_clear_error():
    with pytest.raises(UserError, match="no rows"):
        fit(nn.Linear(1, 1), lambda epoch: [], None, None, PLAN)


def test_the_clock_ends_a_run():
    history = Line().fit(replace(PLAN, epochs=10**6, seconds=0.05))
    assert 1 <= len(history.training_loss) < 1000


@pytest.mark.parametrize(("interval", "steps_left"), [(60, 20), (0, 16)])
def test_a_killed_run_resumes_to_the_same_weights(tmp_path, monkeypatch, interval, steps_left):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", interval)
    whole, resumed, plan = Line(), Line(), replace(PLAN, checkpoints=tmp_path)
    history = whole.fit()
    with pytest.raises(KeyboardInterrupt):
        Line(killed_at=25).fit(plan)
    assert resumed.fit(plan).training_loss == history.training_loss
    assert (resumed.steps, resumed.weights) == (steps_left, whole.weights)


def test_a_checkpoint_of_other_data_or_a_damaged_one_is_not_used(tmp_path):
    plan = replace(PLAN, epochs=1, checkpoints=tmp_path)
    same, other, after_damage = Line(), Line(), Line()
    Line().fit(plan, data=["a"])
    same.fit(plan, data=["a"])
    other.fit(plan, data=["b"])
    for path in tmp_path.glob("*.safetensors"):
        path.write_bytes(b"damaged")
    after_damage.fit(plan, data=["a"])
    assert (same.steps, other.steps, after_damage.steps) == (0, 10, 10)


def test_progress_goes_to_standard_error(capsys):
    Line().fit(replace(PLAN, epochs=1, quiet=False), lambda: {"loss": 0.25}, name="Line")
    printed = capsys.readouterr()
    assert printed.out == ""
    assert printed.err.startswith("Line: 5%\n")
    assert "Line, epoch 1" in printed.err
    assert "validation loss 0.25" in printed.err
