"""The mark of tests that need the extra `deep`. CI must have it, so there they run, and fail without it."""

import os
from importlib.util import find_spec

import pytest

needs_deep = pytest.mark.skipif(
    find_spec("torchmil") is None and os.environ.get("CI") != "true", reason="needs the extra `deep`"
)
