"""Write what the networks give in ``transformers``, against which the tests check our ONNX graphs."""

from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageDraw
from transformers import AutoModel, Sam2Model

OUTPUT = Path(__file__).parents[1] / "tests" / "data" / "pretrained" / "reference.npz"
BOXES = np.array([[20, 24, 80, 70], [150, 90, 200, 150], [210, 20, 250, 56]])
WIDTH, HEIGHT = 288, 160


def drawn():
    noise = np.random.default_rng(0).integers(90, 170, (HEIGHT // 16, WIDTH // 16, 3), np.uint8)
    picture = Image.fromarray(noise).resize((WIDTH, HEIGHT))
    for box, colour in zip(BOXES.tolist(), ("gold", "navy", "firebrick"), strict=True):
        ImageDraw.Draw(picture).ellipse(box, colour)
    return np.array(picture)


def standardised(rgb):
    values = (rgb / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    return torch.tensor(values, dtype=torch.float32).permute(2, 0, 1)[None]


@torch.no_grad()
def main():
    rgb = drawn()
    embedded = AutoModel.from_pretrained("facebook/dinov2-small")(standardised(rgb[:84, :126]))[0][0]
    sam = Sam2Model.from_pretrained("facebook/sam2.1-hiera-tiny")
    fine, middle, tokens = sam.vision_encoder(standardised(rgb)).fpn_hidden_states
    tokens = tokens + (sam.no_memory_embedding + sam.prompt_encoder.no_mask_embed.weight).view(1, -1, 1, 1)
    rows, columns = tokens.shape[2:]
    top, left = (64 - rows) // 2, (64 - columns) // 2
    code = sam.get_image_wide_positional_embeddings()[..., top : top + rows, left : left + columns]
    boxes = torch.tensor(BOXES + 16 * np.array([left, top] * 2) - 0.5, dtype=torch.float32)
    decoder = sam.mask_decoder
    decoder.dynamic_multimask_via_stability = False
    prompts = sam.prompt_encoder(None, None, boxes[None], None)[0]
    masks, quality, *_ = decoder(
        tokens, code, prompts, 0, False, [decoder.conv_s0(fine), decoder.conv_s1(middle)]
    )
    np.savez_compressed(
        OUTPUT,
        rgb=rgb,
        boxes=BOXES,
        patches=embedded[1:].reshape(6, 9, -1).half(),
        summary=embedded[0].half(),
        tokens=tokens[0, :, ::2, ::2].permute(1, 2, 0).half(),
        masks=masks[0, :, 0] > 0,
        quality=quality[0, :, 0],
    )


if __name__ == "__main__":
    main()
