"""The torch models, their training and their shipped weights."""

import os

# oneDNN keeps a kernel for each of the last 1,024 shapes, which takes hundreds of megabytes on texts of varied length.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "32")
os.environ.setdefault("LRU_CACHE_CAPACITY", "32")
