"""Repeats Dai and Le's comparison of an LSTM's starts, on Rotten Tomatoes and IMDB.

`start` makes one start and keeps it in the work folder, `tune` fine-tunes one on a set, and `report` prints what the
folder holds. The steps can run side by side, or on different machines.
"""

import json
import statistics
from dataclasses import replace
from pathlib import Path
from typing import Literal

import torch
import typer
from sklearn.metrics import zero_one_loss

from benchmarks.encoder_classifier import tune_encoder
from models.classifier.train import DROPOUTS, PLAN, Labelled, fine_tune, split_rows
from models.nn.lstm import Lstm, LstmShape
from models.nn.packing import pack, unpack
from models.nn.vocabulary import Vocabulary, split
from models.storage import load_model, save_model
from models.training.pretraining import PRETRAINING_DROPOUTS, PRETRAINING_PLAN, Method, pretrain
from recipes.corpus import corpus_rows

app = typer.Typer(help=__doc__)
UNLABELLED = ("rotten-tomatoes/train", "imdb/train", "imdb/unlabelled")
SEEDS = {"rotten-tomatoes": 3, "imdb": 1}
BATCH_SIZE = 64
Data = Literal["rotten-tomatoes", "imdb"]
Begin = Literal["none", "word2vec", "lm", "autoencoder", "encoder"]
EPOCHS = {"rotten-tomatoes": 6, "imdb": 4}
RATES = {"none": 2e-3, "word2vec": 2e-3, "lm": 1.5e-3, "autoencoder": 1.5e-3}


@app.command()
def start(
    folder: Path,
    method: Method,
    epochs: int = 10,
    minutes: float | None = None,
    embedding: int = 256,
    hidden: int = 1024,
) -> None:
    texts = [split(row["text"]) for name in UNLABELLED for row in corpus_rows(f"paper/{name}")]
    torch.manual_seed(0)
    lstm = Lstm(Vocabulary.count(texts), LstmShape(embedding, hidden), PRETRAINING_DROPOUTS)
    plan = replace(PRETRAINING_PLAN, epochs=epochs, seconds=minutes and 60 * minutes)
    history = pretrain(lstm, texts, method, plan)
    weights = {"embeddings.weight": lstm.embeddings.weight.detach()} if method == "word2vec" else lstm.state_dict()
    save_model(folder / f"{method}.safetensors", pack(weights), {"lstm": lstm.settings(), "history": vars(history)})


@app.command()
def tune(folder: Path, data: Data, begin: Begin, minutes: float | None = None) -> None:
    training = _labelled(f"{data}/train")
    training, validation = split_rows(training, 0.08) if data == "imdb" else (training, _labelled(f"{data}/valid"))
    test = _labelled(f"{data}/test")
    runs = []
    for seed in range(SEEDS[data]):
        torch.manual_seed(seed)
        if begin == "encoder":
            error, history = tune_encoder(training, validation, test, seed)
        else:
            lstm = _started(folder, begin)
            lstm.dropouts = DROPOUTS
            seconds = minutes and 60 * minutes
            plan = replace(PLAN, epochs=EPOCHS[data], learning_rate=RATES[begin], seconds=seconds, seed=seed)
            classifier, history = fine_tune(lstm, training, validation, plan, BATCH_SIZE)
            error = zero_one_loss([row.label for row in test], classifier.answers([row.text for row in test]))
        runs.append({"test": error, "validation": history.best["error"], "seconds": history.seconds})
        (folder / f"{data}.{begin}.json").write_text(json.dumps(runs))


@app.command()
def report(folder: Path) -> None:
    for path in sorted(folder.glob("*.safetensors")):
        history = load_model(path)[1]["history"]
        if history["validation"]:
            epochs, loss = len(history["validation"]), history["validation"][history["best_epoch"]]["loss"]
            print(f"{path.stem}: {history['seconds']:.0f} s, into epoch {epochs}, held-out loss {loss:.3f}")
    print("| Set | Start | Test error, % | Each seed | Validation error, % | Seconds a seed |\n" + "|---" * 6 + "|")
    for path in sorted(folder.glob("*.*.json")):
        runs = json.loads(path.read_text())
        mean = {key: statistics.mean(run[key] for run in runs) for key in runs[0]}
        seeds = ", ".join(f"{100 * run['test']:.2f}" for run in runs)
        print(
            f"| {path.stem.replace('.', ' | ')} | {100 * mean['test']:.2f} | {seeds} "
            f"| {100 * mean['validation']:.2f} | {mean['seconds']:.0f} |"
        )


def _labelled(name: str) -> list[Labelled]:
    return [Labelled(row["text"], row["label"]) for row in corpus_rows(f"paper/{name}")]


def _started(folder: Path, begin: Begin) -> Lstm:
    """Without pretraining, the LSTM has the same shape and vocabulary as the others, and random weights."""
    weights, settings = load_model(min(folder.glob(f"{'*' if begin == 'none' else begin}.safetensors")))
    lstm = Lstm.from_settings(settings["lstm"])
    if begin != "none":
        lstm.load_state_dict(unpack(weights), strict=begin != "word2vec")
    return lstm


if __name__ == "__main__":
    app()
