"""Defines the `encoder` architecture: a pretrained reading of the headline, a sparse word term, and records."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from models.frontpage.headlines import corrected, corrections
from models.frontpage.items import Example, Item
from models.frontpage.networks import features
from models.frontpage.networks.base import Inputs, Network, Vectors, View, combined, first_and_mean
from models.frontpage.networks.records import FIGURES, LINK_KEYS, SHARER_KEYS, Keys, Records, hashed, parent_of
from models.frontpage.outcomes import Floats, Outcomes
from models.frontpage.train.recipe import Recipe
from models.nn.batching import padded, similar_length_rows
from models.nn.encoder import base_encoder, serving_dtype
from models.nn.packing import LARGE_MATRIX, pack, unpack
from models.nn.task_encoder import TaskEncoder, required_base

MAX_TOKENS = 40
DOMAIN_TOKENS = 9
DOMAIN_BUCKETS, DOMAIN_WIDTH = 2**15, 16
HEAD_RATE = 1e-3
CORRECTION_BESIDE_RECORDS = 0.35  # A link or a known sharer says much that the words alone had to.
PATHLESS_EVERY = 8  # One training row in so many loses its path, since a caller may know only the domain.


class EncoderNetwork(Network):
    """Without a reader of its own, it is a head on the base encoder's vector."""

    architecture = "encoder"
    targets = 7
    words: Tensor

    def __init__(
        self, reader: TaskEncoder | None, samples: Sequence[str] = ("",), hidden: int = 256, dropout: float = 0.0
    ) -> None:
        """The first of `samples` is the one that it serves."""
        super().__init__()
        base = base_encoder()
        width = base.shape.hidden_size
        self.reader, self.samples, self.records = reader, list(samples), Records()
        self.register_buffer("words", base.embeddings.words.weight.detach(), persistent=False)
        self.dropout = nn.Dropout(dropout)
        self.meaning = nn.Linear(reader.width if reader else width, hidden)
        self.setting = nn.Linear(features.HEADLINE_FIGURES + 1 + len(samples), hidden)
        self.domain_parts = nn.Embedding(DOMAIN_BUCKETS, DOMAIN_WIDTH)
        link_width = width + DOMAIN_WIDTH + features.PATH_FIGURES + LINK_KEYS * FIGURES
        self.link = nn.Sequential(nn.Linear(link_width, hidden), nn.GELU(), nn.Linear(hidden, hidden))
        self.sharer = nn.Linear(FIGURES, hidden, bias=False)
        self.pairing = nn.Linear((SHARER_KEYS - 1) * FIGURES + features.SHARER_FIGURES, hidden, bias=False)
        self.mixer = nn.Sequential(nn.GELU(), nn.Dropout(dropout), nn.Linear(hidden, hidden // 2), nn.GELU())
        self.output = nn.Linear(hidden // 2, self.targets)
        self.sample_output = nn.Linear(hidden // 2, len(samples))
        self.sparse = nn.Parameter(torch.zeros(features.WORD_BUCKETS))
        # A part that an archive never fills, such as links, must say nothing afterwards.
        for part in (self.domain_parts, self.sample_output, self.link[-1], self.sharer, self.pairing):
            for weight in part.parameters():
                nn.init.zeros_(weight)

    @classmethod
    def restore(cls, settings: Mapping[str, Any], tensors: Mapping[str, Tensor]) -> Self:
        base = required_base(settings["encoder"])
        shape = base.shape.cut(settings["layers"], settings["slim"])
        reader = TaskEncoder(base, shape, MAX_TOKENS) if settings["layers"] else None
        network = cls(reader, settings["samples"], settings["hidden"])
        network.load_state_dict(unpack({name: t for name, t in tensors.items() if not name.startswith("records.")}))
        network.records = Records.restore(tensors)
        network.corrected = settings.get("corrected", False)
        for weight in reader.parameters() if reader else ():  # Converting the shared words would copy them.
            weight.data = weight.data.to(serving_dtype())
        return network

    def settings(self) -> dict[str, Any]:
        return {
            "encoder": base_encoder().identity,
            "layers": len(self.reader.layers) if self.reader else 0,
            "slim": bool(self.reader and self.reader.shape.intermediate_size < base_encoder().shape.intermediate_size),
            "samples": self.samples,
            "hidden": self.meaning.out_features,
            "corrected": self.corrected,
        }

    def tensors(self) -> dict[str, Tensor]:
        return pack(self.state_dict(), LARGE_MATRIX) | self.records.tensors()

    def read(self, items: Sequence[Item], vectors: Vectors | None = None) -> Inputs:
        setting = np.zeros((len(items), 1 + len(self.samples)), np.float32)
        setting[:, 1] = 1
        inputs = self._inputs(items, vectors, setting, *self.records.figures(Keys.of(items)))
        # Training rows get no corrections, since the network would learn to cancel them.
        headlines = [item.headline for item in items]
        return inputs.replace(correction=corrections(headlines)) if self.corrected else inputs

    def read_training(self, examples: Sequence[Example], vectors: Vectors | None = None) -> Inputs:
        items = [example.item for example in examples]
        outcomes = Outcomes.of(examples)
        places = {sample: place for place, sample in enumerate(self.samples)}
        samples = np.eye(len(places))[[places.get(example.sample, 0) for example in examples]]
        setting = np.column_stack([-outcomes.ages.clip(max=15) / 5, samples]).astype(np.float32)
        links, sharers = self.records.learn(Keys.of(items), outcomes)
        links[::PATHLESS_EVERY, -1] = 0
        items[::PATHLESS_EVERY] = [Item(item.headline, item.domain, item.sharers) for item in items[::PATHLESS_EVERY]]
        return self._inputs(items, vectors, setting, links, sharers)

    def forward(self, batch: Inputs, views: Sequence[View]) -> Tensor:
        ids = batch["tokens"]
        vectors = first_and_mean(self.reader, batch)[1] if self.reader else batch["vectors"].float()
        headline = self.meaning(self.dropout(functional.layer_norm(vectors, vectors.shape[1:])))
        headline = headline + self.setting(batch["setting"])
        mixed = combined(views, headline, self._link(batch), self.sharer(batch["sharer"]))
        pairing = self.pairing(batch["pairing"])
        mixed = self.mixer(torch.stack([row + pairing if all(v) else row for row, v in zip(mixed, views, strict=True)]))
        samples = batch["setting"][:, -len(self.samples) :]
        of_sample = (self.sample_output(mixed) * samples).sum(2, keepdim=True)
        words = features.word_term(self.sparse, ids)[:, None]
        logits = self.output(mixed) + of_sample + words
        if "correction" not in batch.columns:
            return logits
        return logits + _share_of_correction(batch, views) * (corrected(logits, batch["correction"]) - logits)

    def batches(self, lengths: Sequence[int], tokens: int) -> Iterable[list[int]]:
        return similar_length_rows(lengths, len(lengths), tokens)

    def penalized(self) -> Iterator[Tensor]:
        yield self.sparse

    def parameter_groups(self, recipe: Recipe, row_gradient: float) -> list[dict[str, Any]]:
        """Pretrained layers take the given rate, and the head that starts from nothing a higher one."""
        head_rate = min(HEAD_RATE, 10 * recipe.learning_rate) if self.reader else recipe.learning_rate
        head = [weight for name, weight in self.named_parameters() if not name.startswith(("reader.", "sparse"))]
        groups: list[dict[str, Any]] = [
            {"params": head, "lr": head_rate},
            # Adam would move a word seen once as far as a common one, and so memorise. This epsilon prevents that.
            {"params": [self.sparse], "lr": recipe.word_rate * head_rate, "eps": row_gradient},
        ]
        return [*groups, {"params": list(self.reader.parameters())}] if self.reader else groups

    def _link(self, batch: Inputs) -> Tensor:
        ids = batch["domain_tokens"]
        present = (ids > 0)[..., None]
        spelling = 10 * (functional.embedding(ids, self.words).float() * present).sum(1) / present.sum(1).clamp(min=1)
        parts = self.domain_parts(batch["domain_parts"]).sum(1)
        return self.link(torch.cat([spelling, parts, batch["link"]], 1)) * present[:, 0]

    def _inputs(
        self, items: Sequence[Item], vectors: Vectors | None, setting: Floats, links: Floats, sharers: Floats
    ) -> Inputs:
        base = base_encoder()
        headlines = [item.headline for item in items]
        places: dict[str, int] = {}
        rows = torch.tensor([places.setdefault(item.domain, len(places)) for item in items])
        spellings = base.tokenize([domain.replace(".", " ") for domain in places], DOMAIN_TOKENS)
        inputs = Inputs.of(
            base.tokenize(headlines, MAX_TOKENS),
            setting=np.column_stack([features.headline_shapes(headlines), setting]),
            domain_tokens=padded([ids[1:-1] for ids in spellings])[rows],
            domain_parts=padded([_domain_buckets(domain) for domain in places])[rows],
            link=np.column_stack([features.path_shapes(items), links.reshape(len(items), -1)]),
            sharer=sharers[:, 0],
            pairing=np.column_stack([sharers[:, 1:].reshape(len(items), -1), features.self_promotion(items)]),
        )
        if vectors is None and not self.reader:
            vectors = base.embed(headlines)
        return inputs if vectors is None else inputs.replace(vectors=vectors)


def _share_of_correction(batch: Inputs, views: Sequence[View]) -> Tensor:  # (views, batch, 1)
    linked, known_sharer = batch["domain_tokens"][:, :1] > 0, batch["sharer"][:, :1] > 0
    vouched_for = torch.stack([(linked & view.link) | (known_sharer & view.sharers) for view in views])
    return torch.where(vouched_for, CORRECTION_BESIDE_RECORDS, 1.0)


def _domain_buckets(domain: str) -> list[int]:
    parts = f"{domain.partition('.')[0]}.*", f"*.{parent_of(domain)}", f"*.{domain.rpartition('.')[2]}"
    return [hashed(part) % DOMAIN_BUCKETS for part in parts]
