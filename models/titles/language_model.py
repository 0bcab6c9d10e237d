"""Defines the LSTM that writes a title's words. It is told first how well voted a title to write."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from models.nn.lstm import Dropouts, Lstm, LstmShape
from models.nn.vocabulary import END, MARKS, PADDING, Vocabulary

POPULAR, MODEST, UNRATED = "<many votes>", "<few votes>", "<no votes known>"
TITLE_MARKS = (POPULAR, MODEST, UNRATED)
BATCH = 8  # titles, of which each word has a logit for the whole vocabulary


class TitleLstm(Lstm):
    """Also learns how unlikely each word is to come twice, which an LSTM's state alone remembers poorly."""

    def __init__(
        self, vocabulary: Vocabulary, shape: LstmShape | None = None, dropouts: Dropouts | None = None
    ) -> None:
        super().__init__(vocabulary, shape, dropouts)
        self.repeat_here = nn.Linear(self.shape.hidden, 1)
        self.repeat_of = nn.Parameter(torch.zeros(len(vocabulary)))

    def number_title(self, words: Sequence[str], tier: str = POPULAR) -> np.ndarray:
        return self.vocabulary.number([tier, *words, MARKS[END]])

    def next_word_logits(self, outputs: Tensor, read: Tensor) -> Tensor:
        """Turns outputs, (rows, hidden), and each row's tokens so far, (rows, tokens), into (rows, vocabulary)."""
        logits = functional.linear(self.to_embedding(outputs), self.embeddings.weight, self.token_bias)
        return logits.scatter_add_(1, read, self._repeats(outputs, read))

    @torch.inference_mode()
    def fluencies(self, titles: Sequence[Sequence[str]]) -> list[float]:
        """Gives each title the mean log-probability of its words, with the least likely counted twice."""
        chances = [predicted.gather(1, words[:, None]) for predicted, words in self._predictions(titles)]
        return [(each.sum() + each.min()).item() / (len(each) + 1) for each in chances]

    @torch.inference_mode()
    def break_signs(self, titles: Sequence[Sequence[str]]) -> list[np.ndarray]:
        """Gives each title the signs, (words, 5), that a new part begins at each word, as after a colon."""
        signs = []
        for chances, words in self._predictions(titles):
            chances, words = chances[:-1], words[:-1]
            places = torch.arange(len(words))
            could_end, follows, could_open = chances[:, END], chances[places, words], chances[0, words]
            remaining = (len(words) - places).log()
            signs.append(torch.stack([could_end, follows, could_open, self.token_bias[words], remaining], 1).numpy())
        return signs

    def _predictions(self, titles: Sequence[Sequence[str]]) -> Iterator[tuple[Tensor, Tensor]]:
        """Yields for each title the log-probabilities, (words + 1, vocabulary), and its words with the end mark."""
        for start in range(0, len(titles), BATCH):
            batch = titles[start : start + BATCH]
            sizes = [len(title) + 1 for title in batch]
            chances, words = self.predict([self.number_title(title) for title in batch])
            yield from zip(chances.split(sizes), words.split(sizes), strict=True)

    def _logits_at(
        self, ids: np.ndarray, counted: np.ndarray, candidates: np.ndarray, vectors: Tensor, bias: Tensor
    ) -> Tensor:
        outputs = self._outputs_at(ids, counted, vectors)
        rows, places = counted.nonzero()
        read = ids[rows]  # (places, tokens)
        so_far = np.where(np.arange(ids.shape[1]) <= places[:, None], candidates[read], PADDING)
        logits = functional.linear(self.to_embedding(outputs), vectors, bias)
        return logits.scatter_add_(1, self._here(read), self._repeats(outputs, self._here(so_far)).to(logits.dtype))

    def _repeats(self, outputs: Tensor, read: Tensor) -> Tensor:
        # The factor lets these few weights move as far as they need to, at the rate that suits the rest.
        return (self.repeat_here(outputs) + 5 * self.repeat_of.take(read)) * (read > END)
