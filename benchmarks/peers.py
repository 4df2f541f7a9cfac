"""What users would run in place of shapesight. Each imports its library when it is called."""

import numpy as np

PROPERTIES = (
    *("area", "centroid", "bbox", "perimeter", "orientation", "axis_major_length", "solidity"),
    *("feret_diameter_max", "moments_hu", "intensity_mean"),
)


def regionprops(labels, image):
    from skimage import measure

    return measure.regionprops_table(labels, image, properties=PROPERTIES)


def opencv_loop(labels, image):
    """About the same columns from OpenCV, a row for each contour."""
    import cv2

    mask, rows = (labels > 0).astype(np.uint8), []
    for contour in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]:
        hull, (x, y, width, height) = cv2.convexHull(contour), cv2.boundingRect(contour)
        crop = np.s_[y : y + height, x : x + width]
        sizes = cv2.arcLength(contour, True), cv2.contourArea(hull), cv2.minAreaRect(hull)
        rows.append((cv2.HuMoments(cv2.moments(contour)), sizes, cv2.mean(image[crop], mask[crop])))
    return rows


def sep_extract(image, threshold):
    import sep

    sep.set_extract_pixstack(max(300_000, image.size // 5))  # It slows down with more than it needs.
    values = image.astype(np.float32)
    return sep.extract(values - sep.Background(values), threshold)


def otsu(image):
    """The smaller side of Otsu's threshold."""
    from skimage import filters

    smooth = filters.gaussian(np.atleast_3d(image).mean(axis=2, dtype=np.float32), 1, preserve_range=True)
    mask = smooth > filters.threshold_otsu(smooth)
    return mask if mask.mean() < 0.5 else ~mask


def otsu_table(image):
    """The usual scikit-image script for objects that do not touch."""
    from skimage import measure

    return regionprops(measure.label(otsu(image)), image)


def watershed(image):
    """The usual recipe for those that do: a watershed of the distance to the ground. Returns boxes."""
    from scipy import ndimage
    from skimage import feature, segmentation

    mask = ndimage.binary_fill_holes(otsu(image))
    depth = ndimage.distance_transform_edt(mask)
    peaks = feature.peak_local_max(depth, min_distance=max(3, int(depth.max() / 2)), exclude_border=False)
    seeds = np.zeros(mask.shape, int)
    seeds[tuple(peaks.T)] = np.arange(1, len(peaks) + 1)
    regions = ndimage.find_objects(segmentation.watershed(-depth, seeds, mask=mask))
    return np.array([(x.start, y.start, x.stop, y.stop) for y, x in filter(None, regions)]).reshape(-1, 4)


def sato_response(image):
    from skimage import filters

    response = filters.sato(np.atleast_3d(image).mean(axis=2, dtype=np.float32), (1, 2, 3))
    return response / response.mean()


def sato_mask(response, cut):
    """``cut`` is the high threshold, and the share of it that the low one is."""
    from skimage import filters, morphology

    mask = filters.apply_hysteresis_threshold(response, cut[0] * cut[1], cut[0])
    return morphology.remove_small_objects(mask, max_size=100, connectivity=2)
