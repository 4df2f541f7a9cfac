import hashlib

import huggingface_hub
import pytest

from shapesight.pretrained import weights
from shapesight.pretrained.weights import Checkpoint, WeightsMissing, available, fetch_weights, locate

WHOLE = b"weights"
SMALL = Checkpoint("maker/small", "0" * 40, hashlib.sha256(WHOLE).hexdigest())


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """What a mock of the hub serves next: bytes, or an error."""
    answers = []

    def download(*_, **__):
        if isinstance(answer := answers.pop(0), Exception):
            raise answer
        (tmp_path / "cached").write_bytes(answer)
        return tmp_path / "cached"

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    monkeypatch.setattr(weights, "_outcomes", {})
    monkeypatch.setattr(weights, "CHECKPOINTS", (SMALL,))
    monkeypatch.delenv(weights.FOLDER_VARIABLE, raising=False)
    return answers


def test_a_broken_download_is_fetched_again(hub):
    hub += [WHOLE[:3], WHOLE]
    assert locate(SMALL).read_bytes() == WHOLE


def test_a_download_that_stays_broken_is_never_used(hub):
    hub += [WHOLE[:3], b"other"]
    with pytest.raises(WeightsMissing, match="maker/small is damaged"):
        locate(SMALL)


def test_without_a_network_the_hub_is_asked_once(hub):
    hub += [ConnectionError(), WHOLE]
    assert not available()
    with pytest.raises(WeightsMissing, match="shapesight weights DIR"):
        locate(SMALL)


def test_a_folder_serves_without_the_hub_unless_it_is_damaged(hub, tmp_path, monkeypatch):
    hub.append(WHOLE)
    (path,) = fetch_weights(tmp_path / "offline")
    monkeypatch.setenv(weights.FOLDER_VARIABLE, str(path.parent))
    assert locate(SMALL) == path
    path.write_bytes(b"cut")
    weights._outcomes.clear()
    with pytest.raises(WeightsMissing, match=r"small\.safetensors: is damaged"):
        locate(SMALL)
