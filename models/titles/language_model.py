"""The LSTM that writes a title's words. It is told first how well voted a title to write."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from models.lstm import Dropouts, Lstm, LstmShape
from models.vocabulary import END, MARKS, Vocabulary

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
        logits = self.next_token_logits(outputs)
        # The factor lets these few weights move as far as they need to, at the rate that suits the rest.
        repeats = (self.repeat_here(outputs) + 5 * self.repeat_of[read]) * (read > END)
        return logits.scatter_add_(1, read, repeats.to(logits.dtype))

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

    def _logits_at(self, ids: Tensor, places: Tensor) -> Tensor:
        so_far = ids[:, None].expand(-1, ids.shape[1], -1).tril()  # (titles, place, tokens)
        outputs, read = (values.flatten(0, 1).index_select(0, places) for values in (self(ids)[0], so_far))
        return self.next_word_logits(outputs, read)
