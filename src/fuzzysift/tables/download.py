"""Getting raw files from a mirror, an installed package or the network, checked by sha256."""

import hashlib
import io
import os
import time
import zipfile
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from fuzzysift.core.errors import Refusal
from fuzzysift.core.files import atomic
from fuzzysift.tables.sources import SourceFile, lookup

MIRROR = "FUZZYSIFT_MIRROR"
PAUSES = (0.0, 0.5, 2.0)  # Seconds before each attempt at a URL.
TIMEOUT = (5, 30)  # Seconds to connect, and between bytes.


def fetch(name: str, folder: str | Path) -> list[Path]:
    """Put a dataset's raw files in `folder`, and return their paths."""
    return [fetch_file(file, Path(folder)) for file in lookup(name).files]


def fetch_file(file: SourceFile, folder: Path) -> Path:
    """Keep the file if it is already there and right, or else take the first right copy."""
    destination = folder / file.name
    if destination.is_file() and _matches(destination.read_bytes(), file):
        return destination
    failures: list[str] = []
    for origin, content in _candidates(file, failures):
        if _matches(content, file):
            with atomic(destination) as scratch:
                scratch.write_bytes(content)
            return destination
        failures.append(f"{origin} has the wrong sha256")
    raise Refusal(
        f"Could not get {file.name} ({'; '.join(dict.fromkeys(failures))}). Put the file with "
        f"sha256 {file.sha256} at {destination.absolute()}, or at {file.path} inside a folder that "
        f"{MIRROR} names."
    )


def _matches(content: bytes, file: SourceFile) -> bool:
    return hashlib.sha256(content).hexdigest() == file.sha256


def _candidates(file: SourceFile, failures: list[str]) -> Iterator[tuple[str, bytes]]:
    """Yield unchecked copies, nearest first. Sources that give nothing are added to `failures`."""
    for path in _local_paths(file):
        if path.is_file():
            yield str(path), path.read_bytes()
        else:
            failures.append(f"{path} does not exist")
    for url in file.urls:
        yield from _downloads(url, failures)


def _local_paths(file: SourceFile) -> Iterator[Path]:
    if mirror := os.environ.get(MIRROR):
        yield Path(mirror).expanduser() / file.path
    if file.installed:
        # Finding the package's folder, unlike importing it, takes no time.
        package, inside = file.installed.split("/", 1)
        if (spec := find_spec(package)) and spec.origin:
            yield Path(spec.origin).parent / inside


def _downloads(url: str, failures: list[str]) -> Iterator[tuple[str, bytes]]:
    """Yield one copy per attempt, and stop early where trying again cannot help."""
    import requests

    address, *members = url.split("!")
    for pause in PAUSES:
        time.sleep(pause)
        try:
            reply = requests.get(address, timeout=TIMEOUT)
            reply.raise_for_status()
            yield address, _unzip(reply.content, members)
        except requests.HTTPError as error:
            status = getattr(error.response, "status_code", 0)
            failures.append(f"{address} answered {status}")
            if status < 500 and status != 429:
                return
        except requests.exceptions.ProxyError:
            failures.append(f"the proxy for {address} failed: check https_proxy and http_proxy")
            return
        except requests.exceptions.SSLError:
            failures.append(
                f"{address} gave no certificate that can be trusted: if your network has "
                "certificates of its own, name their file in REQUESTS_CA_BUNDLE"
            )
            return
        except requests.ConnectTimeout:
            failures.append(f"{address} cannot be reached")
            return
        except requests.ConnectionError:
            failures.append(f"{address} cannot be reached")
        except requests.RequestException:
            failures.append(f"{address} broke off its reply")
        except (zipfile.BadZipFile, KeyError):
            failures.append(f"{address} is not a zip archive that holds {members[-1]}")


def _unzip(content: bytes, members: list[str]) -> bytes:
    for member in members:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            content = archive.read(member)
    return content
