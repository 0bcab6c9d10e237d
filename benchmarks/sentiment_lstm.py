"""Measures what pretraining on newswire and stock posts gives the sentiment LSTM, with 1,000 labels and with all."""

from copy import deepcopy
from dataclasses import replace
from random import Random
from statistics import mean

import typer

from models.sentiment.metrics import figures_of
from models.sentiment.train import LSTM_PLAN, logits_of, split_examples, start_sentiment_lstm, tokens_of, train_lstm
from models.training.pretraining import PRETRAINING_PLAN, Pretraining
from recipes.sentiment.data import (
    HEADLINE_FIGURES,
    THREE_LABEL_SETS,
    may_train_on,
    test_sets,
    texts_of,
    training_examples,
    written_examples,
)
from recipes.sentiment.mining import some


def main(
    method: str = typer.Argument(help="none, lm or autoencoder"),
    pretrain_epochs: int = 1,
    share: float = typer.Option(1.0, help="Use this share of the data, for a trial."),
) -> None:
    labelled = [e for name in (*THREE_LABEL_SETS, "company-mentions") for e in training_examples(name)]
    labelled = some(Random(0), labelled + written_examples(), int(share * (len(labelled) + len(written_examples()))))
    pretrained = None
    if method != "none":
        texts = texts_of("unlabelled/newswire") + texts_of("unlabelled/stock-posts")
        texts = list(filter(may_train_on, some(Random(0), texts, int(share * len(texts)))))
        plan = replace(PRETRAINING_PLAN, epochs=pretrain_epochs)
        pretrained = start_sentiment_lstm(split_examples(labelled)[0], Pretraining(method, texts, plan))
    tests = test_sets()
    for count, seeds in ((1000, 3), (len(labelled), 1)):
        runs = []
        for seed in range(seeds):
            training, validation = split_examples(some(Random(seed), labelled, count))
            lstm = deepcopy(pretrained) or start_sentiment_lstm(training, None, seed=seed)
            network = train_lstm(lstm, training, validation, replace(LSTM_PLAN, seed=seed)).network
            run = {}
            for name, figure in HEADLINE_FIGURES:
                scores = logits_of(network, tokens_of(network, tests[name])).sigmoid().numpy()
                run[f"{name} {figure}"] = figures_of(scores, [example.label for example in tests[name]])[figure]
            runs.append(run)
        means = (f"{name} {mean(run[name] for run in runs):.3f}" for name in runs[0])
        print(f"{method}, {count} labels, mean of {len(runs)}", *means, sep="; ", flush=True)


if __name__ == "__main__":
    typer.run(main)
