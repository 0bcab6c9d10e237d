"""Trains the shipped model that chooses a card's sentence: `python -m recipes.summary.train FILE`."""

import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from models.summary.model import WORTH_SHOWING, SentenceNetwork
from models.training.loop import Plan, fit
from recipes.summary.data import RatedSummary, rated_news, rated_papers

HIDDEN = 64
FEWEST_USES = 8
STEPS = 150
ROUGE_TEMPERATURE = 0.04
LABEL_TEMPERATURE = 0.4
TERM_PENALTY = 0.01
NEWS_WEIGHT = 0.7
SHOWN = torch.tensor([0.0, 0.7, 1.0])  # by label, how much a reader wants the sentence shown


def train(papers: Sequence[RatedSummary], news: Sequence[RatedSummary]) -> SentenceNetwork:
    summaries = [*papers, *news]
    sentences = [sentence for summary in summaries for sentence in summary.sentences]
    uses = Counter(term for sentence in sentences for term in sentence.terms)
    torch.manual_seed(0)
    terms = sorted(term for term, count in uses.items() if count >= FEWEST_USES)
    network = SentenceNetwork(terms, len(sentences[0].figures), HIDDEN)
    inputs = network.inputs(sentences)
    network.centre, network.spread = inputs[0].mean(0), inputs[0].std(0) + 0.05

    # Each of these is (summaries, sentences).
    worths = pad_sequence([torch.tensor(each.worths) for each in summaries], batch_first=True, padding_value=-1e4)
    present = worths >= 0
    is_paper = torch.arange(len(summaries)) < len(papers)
    targets = (worths / torch.where(is_paper, ROUGE_TEMPERATURE, LABEL_TEMPERATURE)[:, None]).softmax(1)
    labelled = present & ~is_paper[:, None]

    def loss(_: object) -> Tensor:
        logits = torch.full_like(worths, -1e4).masked_scatter(present, network(*inputs))
        order = functional.cross_entropy(logits, targets, reduction="none")
        shown = functional.binary_cross_entropy_with_logits(logits[labelled], SHOWN[worths[labelled].long()])
        # An abstract always has a sentence that is worth showing.
        silent = functional.softplus(WORTH_SHOWING + 1 - logits[is_paper].amax(1)).mean()
        penalty = TERM_PENALTY * network.term_weights.weight.square().sum()
        return order[is_paper].mean() + 0.3 * silent + NEWS_WEIGHT * (order[~is_paper].mean() + shown) + penalty

    plan = Plan(epochs=STEPS, learning_rate=0.01, weight_decay=0.3, patience=None, quiet=True)
    fit(network, lambda _: [None], loss, None, plan)
    return network.cpu().eval()


if __name__ == "__main__":
    train(rated_papers("train"), rated_news()).save(Path(sys.argv[1]))
