import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def mirror():
    folder = os.environ.get("FUZZYSIFT_MIRROR")
    if not folder:
        pytest.skip("needs the UCI files: set FUZZYSIFT_MIRROR to a folder that holds them")
    return Path(folder).resolve()
