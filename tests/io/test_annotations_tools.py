"""The fields by which each labelling tool moves or marks an object."""

import base64
import io
import json
from pathlib import Path

import numpy as np
import pytest
from annotating import SIZE
from fuzzing import fuzz
from PIL import Image
from pycocotools import mask as coco_masks

from shapesight.core.runs import paint
from shapesight.io.annotations.reading import read_annotations

PICTURE = Path("a.png")
RING = np.zeros(SIZE[::-1], np.uint8)
RING[10:20, 30:46], RING[13:16, 34:40] = 1, 0
BOX, TURNED = [30, 10, 46, 20], [33, 7, 43, 23]


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(content if isinstance(content, str) else json.dumps(content))
    return read_annotations(Path(name).parts[0], {PICTURE: SIZE})[PICTURE, 0]


def pixels(truth, row):
    return paint(truth.take([row]).runs(), (0, 0, *SIZE))


def stretches(flat):
    return np.diff([0, *np.flatnonzero(np.diff(flat, prepend=0)), len(flat)]).tolist()


def coco(*annotations):
    images = [{"id": "1", "file_name": "a.png"}]
    return {"images": images, "annotations": [{"image_id": 1, **each} for each in annotations]}


def brush(mask):
    """Label Studio's packing, as repeats only."""
    flat = np.repeat(mask.ravel() * 255, 4)
    bits, value = f"{len(flat):032b}{7:05b}" + "".join(f"{width - 1:04b}" for width in (3, 4, 8, 16)), 0
    for count in stretches(flat):
        bits, value = bits + f"111{count - 1:016b}{value:08b}", 255 - value
    return np.packbits(list(map(int, bits))).tolist()


def png(mask):
    Image.fromarray(mask).save(file := io.BytesIO(), "png")
    return base64.b64encode(file.getvalue()).decode()


def feature(kind, coordinates, object_type="annotation", name=None):
    properties = {"objectType": object_type, **({"classification": {"name": name}} if name else {})}
    return {
        "type": "Feature",
        "geometry": {"type": kind, "coordinates": coordinates},
        "properties": properties,
    }


def ring(x0, y0, x1, y1):
    return [[x0, y0], [x1, y0], [x1, y1], [x0, y1], [x0, y0]]


COCO = coco(
    {"bbox": [30, 10, 16, 10], "iscrowd": "0", "attributes": {"occluded": False, "rotation": 90}},
    {
        "iscrowd": 1,
        "segmentation": {"size": [60, 80], "counts": stretches(RING.T.ravel())},
        "attributes": {"occluded": False},
    },
    {
        "segmentation": {
            "size": [60, 80],
            "counts": coco_masks.encode(np.asfortranarray(RING))["counts"].decode(),
        }
    },
    {"keypoints": [5, 6, 2, 0, 0, 0]},
    {"bbox": [1, 1, 4, 4], "iscrowd": "True"},
)
COUNTS = ", ".join(map(str, stretches(RING[10:20, 30:46].ravel())))
CVAT = f"""<annotations><image name="a.png" width="80" height="60"><tag label="day"/>
<box label="a" xtl="30" ytl="10" xbr="46" ybr="20" rotation="90"/>
<mask label="a" rle="{COUNTS}" left="30" top="10" width="16" height="10"/>
<ellipse label="a" cx="38" cy="15" rx="8" ry="5" rotation="90"/><points label="a" points="5,6;7,8"/>
<polygon label="b" points="1,1;4,1;1,4" group_id="1"/><polygon label="b" points="9,9;6,9;9,6" group_id="1"/>
</image><image name="b.png"><box/></image></annotations>"""
REGIONS = [
    {"x": 50, "y": 10, "width": 20, "height": 20, "rotation": 90, "rectanglelabels": ["a"]},
    {"rle": brush(RING), "brushlabels": ["a"]},
    {"x": 47.5, "y": 25, "radiusX": 10, "radiusY": 25 / 3, "rotation": 90, "ellipselabels": ["a"]},
    {"x": 10, "y": 10, "width": 0.5, "keypointlabels": ["b"]},
    {"points": [[0, 0], [10, 0], [0, 10]], "polygonlabels": ["b"]},
]
RESULTS = [{"id": at, "type": "", "original_width": 80, "value": each} for at, each in enumerate(REGIONS)]
URL = "/data/upload/1/0a1b2c3d-a.png"
STUDIO = [
    {"data": {"photo": URL}, "annotations": [{"result": RESULTS}, {"was_cancelled": True, "result": []}]}
]
STUDIO_MIN = [
    {"image": URL, "annotation_id": 1, "label": [each | {"original_width": 80} for each in REGIONS]}
]
LABELME = {
    "shapes": [
        {"label": "a", "shape_type": "mask", "points": [[30, 10], [45, 19]], "mask": png(RING[10:20, 30:46])},
        {"label": "a", "shape_type": "point", "points": [[5, 6]]},
        {"label": "b", "shape_type": "rectangle", "points": [[1, 1], [9, 9]], "group_id": 0},
        {"label": "eye", "shape_type": "point", "points": [[2, 2]], "group_id": 0},
        {"label": "bar", "shape_type": "line", "points": [[1, 50], [30, 50]]},
    ]
}
QUPATH = [
    feature("Polygon", [ring(20, 0, 60, 30)]),
    feature("Polygon", [ring(*BOX), ring(34, 13, 40, 16)], "cell", "Tumor"),
    feature("MultiPoint", [[5, 6], [7, 8]], name="Immune"),
    feature("Polygon", [ring(0, 40, 9, 50)], name="Ignore*"),
    feature("Polygon", [ring(20, 40, 29, 50)], name="Region*"),
]


def test_coco():
    truth = read("t.json", COCO)
    np.testing.assert_allclose(truth.boxes, [TURNED, BOX, BOX, [5, 6, 5, 6]])
    np.testing.assert_array_equal([pixels(truth, row) for row in range(3)], [0 * RING, RING, RING])
    assert truth.ignore.tolist() == [[1, 1, 5, 5]]


def test_an_object_in_two_files_of_an_export_counts_once():
    read("t/instances.json", coco({"bbox": [1, 1, 4, 4]}))
    assert len(read("t/keypoints.json", coco({"bbox": ["1", "1", "4", "4"], "image_id": 1.0})).boxes) == 1


def test_boxes_written_as_polygons_are_no_outlines():
    assert read("t.json", coco({"segmentation": [np.ravel(ring(*BOX)).tolist()]})).outlines is None


def test_cvat():
    truth = read("t.xml", CVAT)
    np.testing.assert_allclose(truth.boxes, [TURNED, BOX, TURNED, [5, 6, 5, 6], [7, 8, 7, 8], [1, 1, 9, 9]])
    np.testing.assert_array_equal(pixels(truth, 1), RING)
    assert len(truth.outlines[5]) == 2


def test_cvat_tracks_lie_on_the_pages_of_their_video():
    boxes = "".join(
        f'<box frame="{at}" outside="{at - 3}" xtl="1" ytl="1" xbr="5" ybr="5"/>' for at in (3, 4)
    )
    meta = "<meta><task><source>a.png</source></task></meta>"
    Path("t.xml").write_text(f'<annotations>{meta}<track label="a">{boxes}</track></annotations>')
    pages = read_annotations("t.xml", {PICTURE: SIZE})
    assert {page: len(each.boxes) for (_, page), each in pages.items()} == {3: 1, 4: 0}


def test_a_turned_box_in_pascal_voc_from_cvat():
    box = "<bndbox><xmin>30.0</xmin><ymin>10.0</ymin><xmax>46.0</xmax><ymax>20.0</ymax></bndbox>"
    turn = "<attributes><attribute><name>rotation</name><value>90.0</value></attribute></attributes>"
    truth = read("a.xml", f"<annotation><object><name>a</name>{box}{turn}</object></annotation>")
    np.testing.assert_allclose(truth.boxes, [TURNED])


@pytest.mark.parametrize("tasks", [STUDIO, STUDIO_MIN])
def test_label_studio(tasks):
    truth = read("t.json", tasks)
    np.testing.assert_allclose(truth.boxes, [[28, 6, 40, 22], BOX, TURNED, [8, 6, 8, 6], [0, 0, 8, 6]])
    np.testing.assert_array_equal(pixels(truth, 1), RING)
    assert "".join(truth.names) == "aaabb"


def test_labelme():
    truth = read("a.json", LABELME)
    assert truth.boxes.tolist() == [BOX, [5, 6, 5, 6], [1, 1, 9, 9]]
    np.testing.assert_array_equal(pixels(truth, 0), RING)


def test_qupath():
    truth = read("a.geojson", {"type": "FeatureCollection", "features": QUPATH})
    assert truth.boxes.tolist() == [BOX, [5, 6, 5, 6], [7, 8, 7, 8]] and truth.ignore.tolist() == [
        [0, 40, 9, 50]
    ]
    assert truth.names.tolist() == ["Tumor", "Immune", "Immune"]
    np.testing.assert_array_equal(pixels(truth, 0), RING)


@pytest.mark.parametrize("described", [True, False])
@pytest.mark.parametrize(("points", "shape"), [("0.45 0.5 0.55 0.5", 2), ("0.45 0.5 2 0 0 0", 3)])
def test_the_key_points_of_a_yolo_pose_are_no_polygon(points, shape, described):
    if described:
        Path("pose.yaml").write_text(f"kpt_shape: [2, {shape}]\nnames: [part]")
    assert read("labels/a.txt", f"0 0.5 0.5 0.2 0.2 {points}\n" * 2).boxes.tolist() == [[32, 24, 48, 36]]


def test_a_whole_roboflow_export():
    stem = "a_png.rf.0123456789abcdef0123456789abcdef"
    Path("set/test/images").mkdir(parents=True)
    Image.new("L", SIZE).save(f"set/test/images/{stem}.png")
    Path("set/README.roboflow.txt").write_text("Exported on a Monday.")
    Path("set/data.yaml").write_text("nc: 1\nnames: ['nut']")
    assert read(f"set/test/labels/{stem}.txt", "0 0.5 0.5 0.2 0.2").names.tolist() == ["nut"]
    assert not read_annotations("set/data.yaml", {PICTURE: SIZE}).remarks


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("content", [COCO, CVAT, STUDIO, STUDIO_MIN, LABELME, QUPATH], ids=range(6))
def test_damaged_files(content):
    path = Path("a.xml" if content is CVAT else "a.json")
    read(path.name, content)
    fuzz(path, lambda: read_annotations(path, {PICTURE: SIZE}))
