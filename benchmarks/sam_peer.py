"""SAM 2.1's automatic mask generator, with its makers' defaults, on PyTorch and transformers alone.

``sam.py`` runs it in another interpreter: ``sam_peer.py REPOSITORY REVISION POINTS PICTURE...``. It prints
a line of JSON for each picture. It enlarges only the masks of good quality and encodes none, so it takes
somewhat less time than the makers' own program.
"""

import json
import sys
import time

import numpy as np
import torch
from PIL import Image
from torch.nn.functional import interpolate
from transformers import Sam2Model

SIDE, BATCH = 1024, 64
LEAST_QUALITY, LEAST_STABILITY, MOST_IOU = 0.8, 0.95, 0.7
MEAN, DEVIATION = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]


def box_of(mask):
    columns, rows = (mask.any(axis).nonzero()[:, 0].tolist() for axis in (0, 1))
    return [columns[0], rows[0], columns[-1] + 1, rows[-1] + 1]


def suppressed(boxes, qualities):
    boxes, kept = np.reshape(boxes, (-1, 4))[np.argsort(qualities)[::-1]], []
    while len(boxes):
        best, areas = boxes[0], (boxes[:, 2:] - boxes[:, :2]).prod(axis=1)
        common = (
            (np.minimum(best[2:], boxes[:, 2:]) - np.maximum(best[:2], boxes[:, :2])).clip(0).prod(axis=1)
        )
        boxes = boxes[common / (areas + areas[0] - common) <= MOST_IOU]
        kept.append(best.tolist())
    return kept


@torch.inference_mode()
def generate(model, rgb, count):
    image = torch.tensor(rgb).permute(2, 0, 1)[None] / 255
    image = interpolate(image, (SIDE, SIDE), mode="bilinear", antialias=True)
    embeddings, steps = model.get_image_embeddings((image - MEAN) / DEVIATION), torch.arange(count) + 0.5
    boxes, qualities = [], []
    for points in (torch.cartesian_prod(steps, steps) * SIDE / count).split(BATCH):
        labels = torch.ones(1, len(points), 1, dtype=torch.int)
        answer = model(image_embeddings=embeddings, input_points=points[None, :, None], input_labels=labels)
        good = answer.iou_scores > LEAST_QUALITY
        for small, quality in zip(answer.pred_masks[good], answer.iou_scores[good].tolist(), strict=True):
            logits = interpolate(small[None, None], rgb.shape[:2], mode="bilinear")[0, 0]
            if (logits > 1).sum() / (logits > -1).sum() >= LEAST_STABILITY:
                boxes.append(box_of(logits > 0))
                qualities.append(quality)
    return suppressed(boxes, qualities)


if __name__ == "__main__":
    repository, revision, count, *paths = sys.argv[1:]
    model = Sam2Model.from_pretrained(repository, revision=revision).eval()
    for path in paths:
        rgb, start = np.asarray(Image.open(path)), time.perf_counter()
        boxes = generate(model, rgb, int(count))
        print(json.dumps({"boxes": boxes, "seconds": time.perf_counter() - start}), flush=True)
