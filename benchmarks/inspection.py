"""Photos of parts against 1, 4 and 20 good ones, beside nearest-patch DINOv2 in PyTorch.

The peer is the method of Damm, Laszkiewicz, Lederer and Fischer, "AnomalyDINO": the shorter side at
448 px, eight turned copies of each good photo, and the mean of the worst 1 % of the patches' cosine
distances. It masks no background. It runs in the Python given as --peer, which needs torch and transformers.
"""

import json
import subprocess
import sys
import time
from pathlib import Path

import harness
import numpy as np
from PIL import Image

SIDE, PATCH, TURNS = 448, 14, range(0, 360, 45)


def peer_scores(good, photos):
    import torch
    from transformers import AutoModel

    network = AutoModel.from_pretrained("facebook/dinov2-small").eval()

    def embed(path, turn=0):
        image = Image.open(path).convert("RGB").rotate(turn, Image.Resampling.BILINEAR)
        size = [round(side * SIDE / min(image.size)) // PATCH * PATCH for side in image.size]
        pixels = (np.asarray(image.resize(size)) / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
        tokens = network(torch.tensor(pixels, dtype=torch.float32).permute(2, 0, 1)[None]).last_hidden_state
        return torch.nn.functional.normalize(tokens[0, 1:], dim=1)

    def score(path):
        patches = embed(path)
        distances = 1 - torch.stack([(patches @ each.T).amax(dim=1) for each in bank]).amax(dim=0)
        return distances.topk(max(1, len(distances) // 100)).values.mean().item()

    with torch.inference_mode():
        embed(good[0])
        start = time.perf_counter()
        bank = [embed(path, turn) for path in good for turn in TURNS]
        return [score(path) for path in photos], time.perf_counter() - start


def run_peer(python, good, photos):
    job = json.dumps([[str(path) for path in paths] for paths in (good, photos)])
    done = subprocess.run([python, __file__, "--as-peer"], input=job, stdout=subprocess.PIPE, text=True)
    harness.require(done.returncode == 0, "the peer failed")
    return json.loads(done.stdout.splitlines()[-1])


def our_scores(good, photos):
    """Like the peer's, the time covers reading, learning and judging, but not loading the network."""
    from shapesight.core.pool import imap
    from shapesight.io.pictures import as_picture
    from shapesight.odd.embedding import patch_vectors
    from shapesight.odd.examples import Example, Examples
    from shapesight.odd.judge import judge
    from shapesight.odd.normal import Normal

    def score(path):
        return np.nanmax(judge(normal.describe_photo(as_picture(path)), normal=normal).scores)

    patch_vectors(np.zeros((28, 28, 3), np.uint8), True)
    start = time.perf_counter()
    normal = Normal(
        Examples.gather(list(imap(lambda path: Example.of_picture(as_picture(path)), good)))
    ).learn()
    return np.array(list(imap(score, photos))), time.perf_counter() - start


def compare(kinds, count, peer, most):
    from sklearn.metrics import roc_auc_score

    ours, theirs = [], []
    for kind in kinds:
        good, photos = sorted((kind / "normal").iterdir())[:count], sorted((kind / "test").glob("*/*"))
        photos = photos[:: max(1, len(photos) // most)]
        bad = np.array([path.parent.name != "good" for path in photos])
        scores, took = our_scores(good, photos)
        ours.append([roc_auc_score(bad, scores), np.mean(scores[bad] > 1), np.mean(scores[~bad] > 1), took])
        harness.show(f"{kind.name}, {count} good: ROC area", ours[-1][0])
        if peer:
            scores, took = run_peer(peer, good, photos)
            theirs.append([roc_auc_score(bad, scores), took])
            harness.show(f"{kind.name}, {count} good: the peer's ROC area", theirs[-1][0])
    area, caught, false, took = np.mean(ours, axis=0)
    for label, value in ("ROC area", area), ("defects flagged", caught), ("good parts flagged", false):
        harness.show(f"mean, {count} good: {label}", value)
    if peer:
        harness.show(f"mean, {count} good: the peer's ROC area", np.mean(theirs, axis=0)[0])
        harness.show_ratio(f"a kind of part, {count} good", took, np.mean(theirs, axis=0)[1])


if __name__ == "__main__":
    if "--as-peer" in sys.argv:
        print(json.dumps(peer_scores(*json.load(sys.stdin))))
        sys.exit()
    parser = harness.parser(__doc__, data=True)
    parser.add_argument("--peer", type=Path, help="a Python with torch and transformers")
    parser.add_argument("--good", type=int, nargs="+", default=[1, 4, 20], help="numbers of good photos")
    parser.add_argument("--kinds", nargs="+", help="folders of DATA/parts; by default all")
    parser.add_argument("--photos", type=int, default=1000, help="about how many photos of a kind to judge")
    arguments = parser.parse_args()
    if arguments.data is None:
        parser.error("--data is needed")
    print(harness.hardware())
    folders = sorted((arguments.data / "parts").iterdir())
    chosen = [each for each in folders if not arguments.kinds or each.name in arguments.kinds]
    for count in arguments.good:
        compare(chosen, count, arguments.peer, arguments.photos)
