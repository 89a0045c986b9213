"""The store of slow peers' results, which do not change when fuzzysift does."""

from pathlib import Path

from joblib import Memory

memory = Memory(Path(__file__).parent / ".cache", verbose=0)
