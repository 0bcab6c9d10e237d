"""The LSTM that writes a title's words. It is told first how well voted a title to write."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from models.nn.lstm import Dropouts, Lstm, LstmShape
from models.nn.vocabulary import END, MARKS, PADDING, Vocabulary

POPULAR, MODEST, UNRATED = "<many votes>", "<few votes>", "<no votes known>"
SUBJECT = "<any subject>"  # Stands in for a topic that the model never saw.
TITLE_MARKS = (POPULAR, MODEST, UNRATED, SUBJECT)
BATCH = 256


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
        """(rows, hidden) and each row's tokens so far, (rows, tokens) -> (rows, vocabulary)"""
        logits = functional.linear(self.to_embedding(outputs), self.embeddings.weight, self.token_bias)
        return logits.scatter_add_(1, read, self._repeats(outputs, read))

    @torch.inference_mode()
    def seams(self, titles: Sequence[np.ndarray]) -> list[np.ndarray]:
        """For each title, (words, 5): the signs that a new part, as after a colon, begins at each word."""
        seams = []
        for start in range(0, len(titles), BATCH):
            batch = titles[start : start + BATCH]
            sizes = [len(title) - 1 for title in batch]
            chances, words = self.predict(batch)
            for title_chances, title_words in zip(chances.split(sizes), words.split(sizes), strict=True):
                title_chances, title_words = title_chances[:-1], title_words[:-1]
                places = torch.arange(len(title_words))
                could_end, follows = title_chances[:, END], title_chances[places, title_words]
                could_open = title_chances[0, title_words]
                signs = [could_end, follows, could_open, self.token_bias[title_words], (len(places) - places).log()]
                seams.append(torch.stack(signs, dim=1).numpy())
        return seams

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
