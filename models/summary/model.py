"""Chooses the one sentence of a summary to show under its headline, or none."""

from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from pathlib import Path

import torch
from torch import Tensor, nn

from models.storage import load_model, save_model
from models.summary.features import Described, describe
from models.summary.sentences import candidates, is_abstract, opening_of, split_sentences
from models.versions import SHIPPED_FOLDER

# A retelling is too near its headline and most faulty sentences are too far, so a linear model needs a grade for each.
WORTHS = {"retelling": -0.5, "faulty": 0.0, "weak": 0.8, "good": 1.0}
WORTH_SHOWING = 0.63  # A missing sentence costs a reader less than an idle one.


class SentenceNetwork(nn.Module):
    """Ranks an abstract's sentences with a hidden layer. News has fewer labels, and a linear model grades it better."""

    centre: Tensor
    spread: Tensor

    def __init__(self, terms: Sequence[str], figures: int, hidden: int) -> None:
        super().__init__()
        self.terms = {term: number for number, term in enumerate(terms)}
        self.register_buffer("centre", torch.zeros(figures))
        self.register_buffer("spread", torch.ones(figures))
        self.hidden = nn.Linear(figures, hidden)
        self.output = nn.Sequential(nn.ReLU(), nn.Dropout(0.5), nn.Linear(hidden, 1))
        self.grades = nn.Linear(figures, len(WORTHS))
        self.term_weights = nn.EmbeddingBag.from_pretrained(torch.zeros(len(terms), 1 + len(WORTHS)), False, mode="sum")

    def inputs(self, sentences: Sequence[Described]) -> tuple[Tensor, Tensor, Tensor]:
        bags = [sorted(self.terms[term] for term in each.terms if term in self.terms) for each in sentences]
        terms = torch.tensor([term for bag in bags for term in bag], dtype=torch.long)
        offsets = torch.tensor([0, *accumulate(map(len, bags[:-1]))])
        return torch.tensor([each.figures for each in sentences]), terms, offsets

    def forward(self, figures: Tensor, terms: Tensor, offsets: Tensor) -> tuple[Tensor, Tensor]:
        """Returns logits: (sentences,) of being an abstract's best, and (sentences, grades) of each grade as news."""
        scaled = ((figures - self.centre) / self.spread).clamp(-5, 5)
        by_terms = self.term_weights(terms, offsets)
        return self.output(self.hidden(scaled))[:, 0] + by_terms[:, 0], self.grades(scaled) + by_terms[:, 1:]

    @torch.no_grad()
    def choose(self, headline: str, summary: str, of_a_paper: bool = False) -> str:
        sentences = split_sentences(summary)
        abstract = is_abstract(sentences, of_a_paper)
        sentences = sentences if abstract else opening_of(sentences)
        wanted = candidates(headline, sentences, abstract)
        if not wanted:
            return ""
        order, grades = self(*self.inputs(describe(headline, sentences, wanted)))
        if abstract:
            return wanted[order.argmax()].text
        best = (grades.softmax(1) @ torch.tensor([*WORTHS.values()])).max(0)
        return wanted[best.indices].text if best.values >= WORTH_SHOWING else ""

    def save(self, path: Path) -> None:
        save_model(path, self.state_dict(), {"task": "summary", "terms": list(self.terms)})


def best_sentence(headline: str, summary: str, of_a_paper: bool = False) -> str:
    """Returns the sentence that adds most to the headline, or nothing if none adds enough."""
    return _shipped().choose(headline, summary, of_a_paper) if summary else ""


@cache
def _shipped() -> SentenceNetwork:
    tensors, settings = load_model(SHIPPED_FOLDER / "summary.safetensors")
    hidden, figures = tensors["hidden.weight"].shape
    network = SentenceNetwork(settings["terms"], figures, hidden)
    network.load_state_dict(tensors)
    return network.eval()
