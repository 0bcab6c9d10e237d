"""Chooses the one sentence of a summary to show under its headline, or none."""

from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from pathlib import Path

import torch
from torch import Tensor, nn

from models.storage import load_model, save_model
from models.summary.features import Described, describe
from models.summary.sentences import candidates, split_sentences
from models.versions import SHIPPED_FOLDER

WORTH_SHOWING = 1.0  # a logit. A missing sentence costs a reader less than an idle one.


class SentenceNetwork(nn.Module):
    """Gives each sentence the logit that it is worth showing. The best of a summary gets the highest."""

    centre: Tensor
    spread: Tensor

    def __init__(self, terms: Sequence[str], figures: int, hidden: int) -> None:
        super().__init__()
        self.terms = {term: number for number, term in enumerate(terms)}
        self.register_buffer("centre", torch.zeros(figures))
        self.register_buffer("spread", torch.ones(figures))
        self.hidden = nn.Linear(figures, hidden)
        self.output = nn.Sequential(nn.ReLU(), nn.Dropout(0.3), nn.Linear(hidden, 1))
        self.term_weights = nn.EmbeddingBag(len(terms), 1, mode="sum", _weight=torch.zeros(len(terms), 1))

    def inputs(self, sentences: Sequence[Described]) -> tuple[Tensor, Tensor, Tensor]:
        bags = [sorted(self.terms[term] for term in each.terms if term in self.terms) for each in sentences]
        terms = torch.tensor([term for bag in bags for term in bag], dtype=torch.long)
        offsets = torch.tensor([0, *accumulate(map(len, bags[:-1]))])
        return torch.tensor([each.figures for each in sentences]), terms, offsets

    def forward(self, figures: Tensor, terms: Tensor, offsets: Tensor) -> Tensor:  # -> (sentences,)
        scaled = ((figures - self.centre) / self.spread).clamp(-5, 5)
        return (self.output(self.hidden(scaled)) + self.term_weights(terms, offsets)).squeeze(1)

    @torch.no_grad()
    def choose(self, headline: str, summary: str) -> str:
        sentences = split_sentences(summary)
        wanted = candidates(headline, sentences)
        if not wanted:
            return ""
        best = self(*self.inputs(describe(headline, sentences, wanted))).max(0)
        return wanted[best.indices].text if best.values >= WORTH_SHOWING else ""

    def save(self, path: Path) -> None:
        save_model(path, self.state_dict(), {"task": "summary", "terms": list(self.terms)})


def best_sentence(headline: str, summary: str) -> str:
    """Returns the sentence that adds most to the headline, or nothing if none adds enough."""
    return _shipped().choose(headline, summary) if summary else ""


@cache
def _shipped() -> SentenceNetwork:
    tensors, settings = load_model(SHIPPED_FOLDER / "summary.safetensors")
    hidden, figures = tensors["hidden.weight"].shape
    network = SentenceNetwork(settings["terms"], figures, hidden)
    network.load_state_dict(tensors)
    return network.eval()
