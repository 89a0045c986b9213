"""Reading and writing the Parquet files that pass between rules."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from fuzzysift.core.files import atomic

FACTS = b"fuzzysift"


class DamagedArtifact(Exception):
    pass


def write(frame: pd.DataFrame, path: str, **facts: Any) -> None:
    """Write a frame without its index. `facts` are JSON values that travel with it."""
    table = pa.Table.from_pandas(frame, preserve_index=False, nthreads=1)
    table = table.replace_schema_metadata(table.schema.metadata | {FACTS: json.dumps(facts)})
    with atomic(path) as scratch:
        pq.write_table(
            table, scratch, use_dictionary=False, write_statistics=False, write_page_checksum=True
        )


def read(path: str, columns: list[str] | None = None) -> pd.DataFrame:
    with _opened(path) as file:
        return file.read(columns, use_threads=False).to_pandas(use_threads=False)


def facts(path: str) -> dict[str, Any]:
    with _opened(path) as file:
        return json.loads(file.metadata.metadata[FACTS])


def write_files(files: Mapping[str, str | bytes], path: str, **facts: Any) -> None:
    """Pack finished files, by their paths under `reports/`, for the last rule to publish."""
    contents = [text.encode() if isinstance(text, str) else text for text in files.values()]
    write(pd.DataFrame({"path": list(files), "content": contents}), path, **facts)


def read_files(path: str) -> dict[str, bytes]:
    packed = read(path)
    return dict(zip(packed["path"], packed["content"], strict=True))


def write_failure(reason: str, path: str) -> None:
    """Stand in for an artifact that this dataset cannot give. Later rules pass the reason on."""
    write(pd.DataFrame({"failure": [reason]}), path, failure=reason)


def failure_in(path: str) -> str:
    return facts(path).get("failure", "")


@contextmanager
def _opened(path: str) -> Iterator[pq.ParquetFile]:
    # Another job may have met the damage first, and removed the file.
    damaged = DamagedArtifact(f"{path} was damaged or deleted. Run the same command again.")
    if not Path(path).exists():
        raise damaged
    with Path(path).open("rb") as handle:
        try:
            yield pq.ParquetFile(handle, page_checksum_verification=True)
        except (pa.ArrowInvalid, OSError, KeyError, ValueError) as error:
            Path(path).unlink(missing_ok=True)
            raise damaged from error
