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
from models.frontpage.train.distillation import as_of_today, student_lesson, teacher_recipe
from models.frontpage.train.fitting import Exam, Lesson, fit_network, labelled_lesson
from models.frontpage.train.recipe import Recipe
from models.frontpage.train.word_vectors import Lexicon, WordVectors, learn_lexicon, vectors_for, width_of
from models.nn.encoder import Encoder, base_encoder, serving_dtype
from models.nn.lstm import Dropouts, Lstm, LstmShape
from models.nn.task_encoder import TaskEncoder
from models.training.loop import History, training_device
from models.training.pretraining import Pretraining, start_lstm


@dataclass(frozen=True)
class Materials:
    """What training may draw on beside the archive."""

    vectors: WordVectors | None = None
    pretraining: Pretraining | None = None
    unlabelled: Sequence[str] = ()  # for word2vec, or for teachers to label
    teachers: Sequence[Encoder | None] = ()  # what they start from, in turn; by default the base encoder
    start: Path | None = None  # a model to go on from
    checkpoints: Path | None = None
    quiet: bool = False


@dataclass
class NetworkBuilder:
    rows: Sequence[Example]  # Vocabularies and word vectors come from these alone.
    materials: Materials = field(default_factory=Materials)
    faculty: list[EncoderNetwork] = field(default_factory=list)  # the latest student's teachers
    _lstms: dict[tuple[str, int, bool], Lstm] = field(default_factory=dict)
    _vectors: dict[str, Tensor] = field(default_factory=dict)

    def fit(
        self, recipe: Recipe, rows: Sequence[Example], valid: Sequence[Example] = (), name: str = "Training"
    ) -> tuple[Network, History]:
        network = self.build(recipe)
        lesson = self.lesson(network, rows, recipe)
        if recipe.teachers and isinstance(network, EncoderNetwork):
            lesson = self._taught(network, lesson, recipe, name)
        exam = Exam.of(self.read(network, valid), Outcomes.of(valid).labels) if valid else None
        history = fit_network(network, lesson, exam, recipe, name, self.materials.checkpoints, self.materials.quiet)
        return network, history

    def build(self, recipe: Recipe) -> Network:
        torch.manual_seed(recipe.seed)
        if self.materials.start:
            return load_scorer(self.materials.start).network.float().requires_grad_()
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

    def lesson(self, network: Network, rows: Sequence[Example], recipe: Recipe) -> Lesson:
        studied = network.study(rows, self._base_vectors(network, rows))
        return labelled_lesson(studied, Outcomes.of(rows), network.targets, recipe.half_life)

    def _taught(self, student: EncoderNetwork, lesson: Lesson, recipe: Recipe, name: str) -> Lesson:
        asked = as_of_today(student, lesson.inputs)
        if self.materials.unlabelled:
            asked += self.read(student, [Example(plain_item(Item(text)), False) for text in self.materials.unlabelled])
        self.faculty = []
        for number, encoder in zip(range(1, recipe.teachers + 1), cycle(self.materials.teachers or [base_encoder()])):
            taught = teacher_recipe(recipe, number, encoder)
            torch.manual_seed(taught.seed)
            teacher = self.encoder_network(encoder, taught)
            for layer in teacher.reader.layers if teacher.reader else ():
                layer.dropout = 0.0  # In one pass it would only cost time.
            title = f"{name}, teacher {number} of {recipe.teachers}"
            fit_network(teacher, lesson, None, taught, title, self.materials.checkpoints, self.materials.quiet)
            if teacher.reader and training_device().type == "cpu":
                teacher.reader.to(serving_dtype())
            self.faculty.append(teacher)
        student.sparse.data = torch.stack([teacher.sparse.data.cpu() for teacher in self.faculty]).mean(0)
        return student_lesson(asked, [teacher.logits(asked, VIEWS) for teacher in self.faculty], lesson)

    def _base_vectors(self, network: Network, rows: Sequence[Example]) -> Tensor | None:
        if not isinstance(network, EncoderNetwork) or (network.reader and None not in self.materials.teachers):
            return None
        if missing := list(dict.fromkeys(row.item.headline for row in rows if row.item.headline not in self._vectors)):
            encoder = base_encoder()
            if training_device().type != "cpu":  # The shared one stays where it is.
                encoder = Encoder(encoder.folder, serving_dtype()).to(training_device())
            self._vectors.update(zip(missing, encoder.embed(missing).half(), strict=True))
        return torch.stack([self._vectors[row.item.headline] for row in rows])

    def _average_network(self, recipe: Recipe) -> AverageNetwork:
        lexicon = self.lexicon
        width = lexicon.vectors.shape[1]
        network = AverageNetwork(lexicon.stemmer, lexicon.terms, width, self._origins, recipe.hidden, recipe.dropout)
        network.words.weight.data[1:] = torch.from_numpy(lexicon.vectors)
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
        given, pretraining = self.materials.vectors, self.materials.pretraining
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
    def lexicon(self) -> Lexicon:
        headlines = [*(row.item.headline for row in self.rows), *self.materials.unlabelled]
        return learn_lexicon(headlines, self.materials.vectors)

    @cached_property
    def _origins(self) -> Origins:
        return Origins.count([row.item for row in self.rows])
