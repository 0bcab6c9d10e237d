"""Trains the shipped model that chooses a card's sentence: `python -m recipes.summary.train FILE`."""

import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from models.summary.model import SentenceNetwork
from models.training.loop import Plan, fit
from recipes.summary.data import RatedSummary, rated_news, rated_papers

HIDDEN = 64
FEWEST_USES = 6
STEPS = 100
ROUGE_TEMPERATURE = 0.04
PAPER_PENALTY, NEWS_PENALTY = 0.03, 0.01


def train(papers: Sequence[RatedSummary], news: Sequence[RatedSummary]) -> SentenceNetwork:
    claims, reports = ([each for summary in rated for each in summary.sentences] for rated in (papers, news))
    uses = Counter(term for sentence in claims + reports for term in sentence.terms)
    torch.manual_seed(0)
    terms = sorted(term for term, count in uses.items() if count >= FEWEST_USES)
    network = SentenceNetwork(terms, len(claims[0].figures), HIDDEN)
    figures = network.inputs(claims + reports)[0]
    network.centre, network.spread = figures.mean(0), figures.std(0) + 0.05
    paper_inputs, news_inputs = network.inputs(claims), network.inputs(reports)

    rouges = pad_sequence([torch.tensor(each.worths) for each in papers], batch_first=True, padding_value=-1e4)
    labels = torch.tensor([worth for each in news for worth in each.worths]).long()

    def loss(_: object) -> Tensor:
        order = torch.full_like(rouges, -1e4).masked_scatter(rouges >= 0, network(*paper_inputs)[0])
        squares = network.term_weights.weight.square().sum(0)
        return (
            functional.cross_entropy(order, (rouges / ROUGE_TEMPERATURE).softmax(1))
            + PAPER_PENALTY * squares[0]
            + functional.cross_entropy(network(*news_inputs)[1], labels)
            + NEWS_PENALTY * (squares[1:].sum() + network.grades.weight.square().sum())
        )

    plan = Plan(epochs=STEPS, learning_rate=0.015, weight_decay=1.0, patience=None, quiet=True)
    fit(network, lambda _: [None], loss, None, plan)
    return network.cpu().eval()


if __name__ == "__main__":
    train(rated_papers("train"), rated_news()).save(Path(sys.argv[1]))
