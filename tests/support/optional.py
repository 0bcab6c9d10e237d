"""Marks the tests that need a package which has no wheel for some versions of Python."""

from importlib.util import find_spec

import pytest

needs_gensim = pytest.mark.skipif(not find_spec("gensim"), reason="gensim is not installed")
