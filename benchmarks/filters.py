"""Time the filters beside OpenCV, each on one thread, after checking that the answers agree."""

from functools import partial

import cv2
import numpy as np
from harness import hardware, parser, require, seconds, show, show_ratio

from shapesight.core.pool import workers
from shapesight.filters.contrast import frame_contrast
from shapesight.filters.distribution import distribution_gap
from shapesight.filters.smoothing import smooth


def opencv_contrast(image, size):
    """The frame is a box less the box inside it."""
    outer = size + 1

    def frame_mean(values):
        sums = [cv2.boxFilter(values, -1, (side, side), normalize=False) for side in (outer, outer - 2)]
        return (sums[0] - sums[1]) / (4 * size)

    mean = frame_mean(image)
    return image - mean, np.sqrt(np.maximum(frame_mean(image * image) - mean * mean, 0))


def main():
    parser(__doc__).parse_args()
    print(hardware())
    cv2.setNumThreads(1)
    rng = np.random.default_rng(0)
    for side in (600, 4096):
        patches = rng.random((side // 100 + 1,) * 2).repeat(100, axis=0).repeat(100, axis=1)
        image = (patches[:side, :side] + rng.random((side, side))).astype(np.float32)
        for sigma in (1, 8, 30):
            ours = partial(smooth, image, sigma)
            theirs = partial(cv2.GaussianBlur, image, (0, 0), sigma, borderType=cv2.BORDER_REFLECT)
            error = np.abs(ours() - theirs()).max() / np.ptp(theirs())
            require(error < 0.01, f"smoothing differs by {error:.1%} of its range")
            show_ratio(
                f"smooth {side} x {side}, sigma {sigma} (within {error:.2%})", seconds(ours), seconds(theirs)
            )
        for size in (8, 64):
            ours, theirs = partial(frame_contrast, image, size), partial(opencv_contrast, image, size)
            error = np.abs(np.subtract(ours(), theirs()))[:, size:-size, size:-size].max()
            require(error < 0.01, f"the frame contrast differs by {error:.3f}")
            show_ratio(f"frame contrast {side} x {side}, frame {size}", seconds(ours), seconds(theirs))
        for window in (7, 63):
            show(
                f"distribution gap {side} x {side}, window {window}",
                seconds(partial(distribution_gap, image, window)),
                "s",
            )


if __name__ == "__main__":
    with workers(1):
        main()
