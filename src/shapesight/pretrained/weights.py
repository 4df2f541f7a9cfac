"""Where the pretrained weights come from: their makers' repositories, or a folder of the user's."""

import hashlib
import os
import shutil
import threading
from dataclasses import dataclass
from pathlib import Path

from shapesight.core.errors import ShapesightError
from shapesight.io.atomic import atomic_path
from shapesight.io.guards import PathLike

FOLDER_VARIABLE = "SHAPESIGHT_WEIGHTS"
_FILE = "model.safetensors"


class WeightsMissing(ShapesightError):
    """The weights are neither on this computer nor to be had from the network."""


@dataclass(frozen=True)
class Checkpoint:
    """One file of weights on the Hugging Face hub, pinned by its revision and its hash."""

    repository: str
    revision: str
    sha256: str

    @property
    def file_name(self) -> str:
        """Its name in a folder of weights."""
        return f"{self.repository.partition('/')[2]}.safetensors"


SAM = Checkpoint(
    "facebook/sam2.1-hiera-tiny",
    "de431c4043854a71d8101e17995dfe596bf101a5",
    "48c14467e5cf9e51870511feb72c89688e82dd74523142c0538b663e193ac2a7",
)
DINOV2 = Checkpoint(
    "facebook/dinov2-small",
    "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
)
CHECKPOINTS = SAM, DINOV2

_lock = threading.Lock()
# A process tries once, so that a batch does not change its method halfway or wait on the network again.
_outcomes: dict[tuple[Checkpoint, str], Path | WeightsMissing] = {}


def locate(checkpoint: Checkpoint) -> Path:
    """The checked file, downloaded if need be. Raises WeightsMissing."""
    key = checkpoint, os.environ.get(FOLDER_VARIABLE, "")
    with _lock:
        if key not in _outcomes:
            try:
                _outcomes[key] = _in_folder(checkpoint, Path(key[1])) if key[1] else _from_hub(checkpoint)
            except WeightsMissing as error:
                _outcomes[key] = error
    if isinstance(outcome := _outcomes[key], WeightsMissing):
        raise outcome
    return outcome


def available(*checkpoints: Checkpoint) -> bool:
    """Whether these weights, by default all, can be had. It downloads them if need be."""
    try:
        for checkpoint in checkpoints or CHECKPOINTS:
            locate(checkpoint)
    except WeightsMissing:
        return False
    return True


def known_missing() -> WeightsMissing | None:
    """Why this process could not get some weights, if it has tried and failed. It downloads nothing."""
    folder = os.environ.get(FOLDER_VARIABLE, "")
    outcomes = (_outcomes.get((checkpoint, folder)) for checkpoint in CHECKPOINTS)
    return next((each for each in outcomes if isinstance(each, WeightsMissing)), None)


def fetch_weights(folder: PathLike | None = None) -> list[Path]:
    """Download the pretrained weights now, and give their paths.

    With a ``folder`` they are also copied there. A computer with no network uses that folder when the
    environment variable ``SHAPESIGHT_WEIGHTS`` names it.
    """
    if folder is None:
        return [locate(checkpoint) for checkpoint in CHECKPOINTS]
    Path(folder).mkdir(parents=True, exist_ok=True)
    paths = [Path(folder, checkpoint.file_name) for checkpoint in CHECKPOINTS]
    for checkpoint, path in zip(CHECKPOINTS, paths, strict=True):
        if not _is_whole(path, checkpoint):
            source = _from_hub(checkpoint)
            with atomic_path(path) as draft:
                shutil.copyfile(source, draft)
    return paths


def _in_folder(checkpoint: Checkpoint, folder: Path) -> Path:
    path = folder / checkpoint.file_name
    if not _is_whole(path, checkpoint):
        raise WeightsMissing(
            f"{path}: is {'damaged' if path.exists() else 'missing'}; {FOLDER_VARIABLE} must name a folder "
            "filled by `shapesight weights DIR`"
        )
    return path


def _from_hub(checkpoint: Checkpoint) -> Path:
    from huggingface_hub import hf_hub_download

    for again in False, True:
        try:
            path = Path(
                hf_hub_download(
                    checkpoint.repository, _FILE, revision=checkpoint.revision, force_download=again
                )
            )
        except Exception as error:  # The hub's client lets through the errors of several libraries.
            raise WeightsMissing(
                f"the weights of {checkpoint.repository} could not be downloaded ({type(error).__name__}); "
                f"run `shapesight weights DIR` on a computer with a network, and set {FOLDER_VARIABLE}=DIR"
            ) from error
        if _is_whole(path, checkpoint):
            return path
    raise WeightsMissing(f"{path}: the download of {checkpoint.repository} is damaged; try again later")


def _is_whole(path: Path, checkpoint: Checkpoint) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == checkpoint.sha256
