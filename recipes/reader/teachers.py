"""Has two larger encoders read the training stories, and joins their vectors into the reader's targets."""

import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from recipes.corpus import corpus_rows
from recipes.reader.data import LabelledStory, story_of

TEACHERS = ("ibm-granite/granite-embedding-small-english-r2", "sentence-transformers/all-mpnet-base-v2")
MAX_TOKENS = 80

# News alone would leave the reader vague on the subjects of research, programming and hobby desks.
OTHER_SUBJECTS = {
    "readers/citeulike-stories": 4000,
    "titles/arxiv": 1000,
    "unlabelled/community-titles": 3500,
    "frontpage/proggit/train": 1500,
    "frontpage/hn/train": 2000,
}


def other_subjects() -> list[LabelledStory]:
    generator = random.Random(0)
    rows = [row for name, count in OTHER_SUBJECTS.items() for row in generator.sample(corpus_rows(name), count)]
    return [LabelledStory(story_of(row).headline) for row in rows]


def teacher_targets(stories: Sequence[LabelledStory], width: int, cache: Path) -> Tensor:
    """Returns unit vectors, (stories, width): the principal components of both teachers' centred vectors."""
    texts = [_text(story) for story in stories]
    parts = [_vectors(name, texts, cache) for name in TEACHERS]
    joined = torch.cat([functional.normalize(part - part.mean(0)) for part in parts], 1)
    components = torch.linalg.eigh(joined.T @ joined).eigenvectors[:, -width:]
    return functional.normalize(joined @ components)


def _text(story: LabelledStory) -> str:
    ended = not story.summary or story.headline[-1] in ".?!"
    return f"{story.headline}{'' if ended else '.'} {story.summary}".strip()


def _vectors(name: str, texts: Sequence[str], cache: Path) -> Tensor:
    path = cache / f"{Path(name).name}.npz"
    known = {}
    if path.exists():
        with np.load(path) as stored:
            known = dict(zip(stored["texts"].tobytes().decode().split("\0"), stored["vectors"], strict=True))
    if missing := [text for text in dict.fromkeys(texts) if text not in known]:
        from sentence_transformers import SentenceTransformer

        teacher = SentenceTransformer(name, model_kwargs={"dtype": torch.bfloat16})
        teacher.max_seq_length = MAX_TOKENS
        vectors = teacher.encode(missing, batch_size=64, normalize_embeddings=True, convert_to_tensor=True)
        known |= zip(missing, vectors.half().numpy(), strict=True)
        np.savez(path, texts=np.frombuffer("\0".join(known).encode(), np.uint8), vectors=np.array([*known.values()]))
    return torch.from_numpy(np.array([known[text] for text in texts], np.float32))
