"""Builds and fits networks on one archive. Costly starting points are made once for a whole grid search."""

import copy
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import cycle
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from models.frontpage.items import Example, Item, plain_item
from models.frontpage.networks.average import AverageNetwork
from models.frontpage.networks.base import VIEWS, Inputs, Network
from models.frontpage.networks.encoder import MAX_TOKENS, EncoderNetwork
from models.frontpage.networks.onehots import Origins
from models.frontpage.networks.recurrent import HybridNetwork, LstmNetwork
from models.frontpage.outcomes import Outcomes
from models.frontpage.scorer import load_scorer
from models.frontpage.train.distillation import as_of_today, distilled_set, teacher_recipe
from models.frontpage.train.fitting import TrainingSet, ValidationSet, fit_network, labelled_set
from models.frontpage.train.headline_vectors import HeadlineVectors
from models.frontpage.train.recipe import Recipe
from models.frontpage.train.word_vectors import StemVectors, WordVectors, learn_stem_vectors, vectors_for, width_of
from models.nn.encoder import Encoder, base_encoder, serving_dtype
from models.nn.lstm import Dropouts, Lstm, LstmShape
from models.nn.task_encoder import TaskEncoder
from models.training.loop import History, Plan, training_device
from models.training.pretraining import Pretraining, start_lstm
from models.training.progress import notes


@dataclass(frozen=True)
class Resources:
    """Holds what training may draw on beside the archive."""

    vectors: WordVectors | None = None
    pretraining: Pretraining | None = None
    unlabelled: Sequence[str] = ()  # for word2vec, or for teachers to label
    teachers: Sequence[Encoder | None] = ()  # what they start from, in turn; by default the base encoder
    start: Path | None = None  # a model to go on from
    plan: Plan = field(default_factory=Plan)  # It gives each network its time, its checkpoints and its silence.

    def need_base_vectors(self, recipe: Recipe) -> bool:
        return recipe.architecture == "encoder" and (not recipe.layers or None in self.teachers)


@dataclass
class NetworkBuilder:
    rows: Sequence[Example]  # Vocabularies and word vectors come from these alone.
    resources: Resources = field(default_factory=Resources)
    vectors: HeadlineVectors = field(default_factory=HeadlineVectors)
    teachers: list[EncoderNetwork] = field(default_factory=list)  # the latest student's teachers
    _lstms: dict[tuple[str, int, bool], Lstm] = field(default_factory=dict)

    def fit(
        self, recipe: Recipe, rows: Sequence[Example], valid: Sequence[Example] = (), name: str = "Training"
    ) -> tuple[Network, History]:
        network = self.build(recipe)
        data = self.training_set(network, rows, recipe)
        if recipe.teachers and isinstance(network, EncoderNetwork):
            data = self._distilled(network, data, recipe, name)
        validation = ValidationSet.of(self.read(network, valid), Outcomes.of(valid).labels) if valid else None
        history = fit_network(network, data, validation, recipe, self.resources.plan, name)
        return network, history

    def build(self, recipe: Recipe) -> Network:
        torch.manual_seed(recipe.seed)
        if self.resources.start:
            return load_scorer(self.resources.start).network.float().requires_grad_()
        if recipe.architecture == "encoder":
            return self.encoder_network(base_encoder(), recipe)
        if recipe.architecture == "average":
            return self._average_network(recipe)
        return (LstmNetwork if recipe.architecture == "lstm" else HybridNetwork)(self._lstm(recipe), self._origins)

    def encoder_network(self, source: Encoder | None, recipe: Recipe) -> EncoderNetwork:
        reader = None
        if source and recipe.layers:
            slim, dropout = bool(recipe.teachers), min(recipe.dropout, 0.1)
            reader = TaskEncoder.from_encoder(source, recipe.layers, MAX_TOKENS, slim=slim, dropout=dropout)
        served = Counter(row.sample for row in self.rows[-max(1, len(self.rows) // 50) :]).most_common(1)[0][0]
        samples = {row.sample for row in self.rows}
        return EncoderNetwork(reader, [served, *sorted(samples - {served})], recipe.hidden, recipe.dropout)

    def read(self, network: Network, rows: Sequence[Example]) -> Inputs:
        return network.read([row.item for row in rows], self._base_vectors(network, rows))

    def training_set(self, network: Network, rows: Sequence[Example], recipe: Recipe) -> TrainingSet:
        inputs = network.read_training(rows, self._base_vectors(network, rows))
        return labelled_set(inputs, Outcomes.of(rows), network.targets, recipe.half_life)

    def _distilled(self, student: EncoderNetwork, data: TrainingSet, recipe: Recipe, name: str) -> TrainingSet:
        asked = as_of_today(student, data.inputs)
        if self.resources.unlabelled:
            asked += self.read(student, [Example(plain_item(Item(text)), False) for text in self.resources.unlabelled])
        self.teachers = []
        for number, encoder in zip(range(1, recipe.teachers + 1), cycle(self.resources.teachers or [base_encoder()])):
            taught = teacher_recipe(recipe, number, encoder)
            torch.manual_seed(taught.seed)
            teacher = self.encoder_network(encoder, taught)
            if teacher.reader:
                teacher.reader.set_dropout(0.0)  # In one pass it would only cost time.
            title = f"{name}, teacher {number} of {recipe.teachers}"
            fit_network(teacher, data, None, taught, self.resources.plan, title)
            if teacher.reader and training_device().type == "cpu":
                teacher.reader.to(serving_dtype())
            self.teachers.append(teacher)
        notes(self.resources.plan.quiet).print(f"{name}: the teachers label {len(asked):,} rows.")
        student.sparse.data = torch.stack([teacher.sparse.data.cpu() for teacher in self.teachers]).mean(0)
        return distilled_set(asked, [teacher.logits(asked, VIEWS) for teacher in self.teachers], data)

    def _base_vectors(self, network: Network, rows: Sequence[Example]) -> Tensor | None:
        if not isinstance(network, EncoderNetwork) or (network.reader and None not in self.resources.teachers):
            return None
        return self.vectors.of(rows)

    def _average_network(self, recipe: Recipe) -> AverageNetwork:
        stem_vectors = self.stem_vectors
        width = stem_vectors.vectors.shape[1]
        network = AverageNetwork(
            stem_vectors.stemmer, stem_vectors.terms, width, self._origins, recipe.hidden, recipe.dropout
        )
        network.words.weight.data[1:] = torch.from_numpy(stem_vectors.vectors)
        return network

    def _lstm(self, recipe: Recipe) -> Lstm:
        key = recipe.architecture, recipe.hidden, recipe.embeddings == "frozen"
        if key not in self._lstms:
            self._lstms[key] = self._started_lstm(recipe)
        lstm = copy.deepcopy(self._lstms[key])
        lstm.dropouts = replace(Dropouts(), inputs=recipe.dropout, recurrent=recipe.dropout, outputs=recipe.dropout)
        torch.manual_seed(recipe.seed)
        return lstm

    def _started_lstm(self, recipe: Recipe) -> Lstm:
        given, pretraining = self.resources.vectors, self.resources.pretraining
        if recipe.embeddings == "frozen" and not given and not pretraining:
            pretraining = Pretraining("word2vec")  # Frozen random vectors would say nothing.
        lstm = start_lstm(
            [row.item.headline for row in self.rows],
            pretraining,
            LstmShape(embedding=width_of(given), hidden=recipe.hidden),
            extra_tokens=LstmNetwork.origin_tokens(self._origins) if recipe.architecture == "lstm" else (),
            seed=recipe.seed,
        )
        if given:
            found = vectors_for(lstm.vocabulary.tokens, given)
            vectors = torch.from_numpy(np.array(list(found.values()), np.float32))
            lstm.embeddings.weight.data[list(found)] = 0.15 * vectors / vectors.square().mean().sqrt().clamp(min=1e-6)
        return lstm

    @cached_property
    def stem_vectors(self) -> StemVectors:
        headlines = [*(row.item.headline for row in self.rows), *self.resources.unlabelled]
        notes(self.resources.plan.quiet).print(f"Learning word vectors from {len(headlines):,} headlines.")
        return learn_stem_vectors(headlines, self.resources.vectors)

    @cached_property
    def _origins(self) -> Origins:
        return Origins.count([row.item for row in self.rows])
