from dataclasses import replace
from functools import cache

import torch

from models.nn.encoder import base_encoder
from models.nn.task_encoder import TaskEncoder
from models.sentiment.model import SHIPPED, load_sentiment_model
from models.sentiment.networks import SentimentEncoder


@cache
def shipped_judge():
    return load_sentiment_model(SHIPPED)


def tiny_network(seed=0):
    torch.manual_seed(seed)
    base = base_encoder()
    return SentimentEncoder(
        TaskEncoder(base, replace(base.shape, num_hidden_layers=1, intermediate_size=16), rank=4)
    ).eval()
