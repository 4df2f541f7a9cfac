import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import tifffile
from annotating import BOXES, FORMATS, NAMES, SIZE, write_annotations
from PIL import Image

from shapesight.core.errors import InputError
from shapesight.io.annotations.pairing import find_photos
from shapesight.io.annotations.reading import find_masks, read_annotations

A, B = PICTURES = Path("images/a.v1.jpg"), Path("images/b.png")
HEADER = "image,class,x0,y0,x1,y1\n"


@pytest.fixture(autouse=True)
def pictures(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("images").mkdir()
    for path in PICTURES:
        Image.new("L", SIZE).save(path)


def by_picture(source, pictures):
    return {picture: truth for (picture, _), truth in read_annotations(source, pictures).items()}


def from_text(name, text, pictures=PICTURES):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text, "utf-8")
    return by_picture(Path(name).parts[0], pictures)


def from_labels(labels, name="a.v1.tif"):
    Path("masks").mkdir(exist_ok=True)
    Image.fromarray(labels).save(Path("masks", name))
    return by_picture("masks", PICTURES)


@pytest.mark.parametrize("kind", FORMATS)
def test_every_format_gives_the_same_boxes(kind):
    truths = by_picture(write_annotations(kind, Path("truth"), A), PICTURES)
    np.testing.assert_allclose(truths[A].boxes, BOXES, atol=1e-3)
    assert truths[A].names is None if kind == "labels" else truths[A].names.tolist() == NAMES
    if kind in ("csv", "yolo"):
        assert not truths[B].listed and truths[B].boxes.shape == (0, 4)
    else:
        assert B not in truths


@pytest.mark.parametrize("kind", FORMATS)
def test_annotations_may_lie_among_the_pictures(kind):
    write_annotations(kind, Path("images"), A)
    Path("images/README.txt").write_text("Ten trays.")
    assert len(by_picture("images", PICTURES)[A].boxes) == 2


@pytest.mark.parametrize("kind", FORMATS)
def test_a_missing_picture_is_named(kind):
    with pytest.raises(InputError, match=r"truth.*: picture 'gone.*' is not among the 2 given"):
        read_annotations(write_annotations(kind, Path("truth"), Path("gone.png")), PICTURES)


@pytest.mark.parametrize("kind", ["coco", "labelme", "voc", "labels"])
def test_annotations_of_another_size_are_refused(kind):
    with pytest.raises(InputError, match=r"truth.*is for 80 x 60 pixels, but .* has 60 x 80; .*EXIF"):
        read_annotations(write_annotations(kind, Path("truth"), A), {A: SIZE[::-1]})


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("b.png,nut,80,5,99,20", r"the box \(80, 5, 99, 20\) lies outside images.b.png, which is 80 x 60"),
        ("b.png,nut,-20,5,-9,20", "the box .* lies outside"),
        ("b.png,nut,30,5,20,20", "the box .* is empty"),
        ("b.png,nut,1,2,,4", "x1 is empty"),
        ("b.png,nut,,,,", "the nut has no box and no point"),
        (",nut,1,2,3,4", "names no picture"),
    ],
)
def test_a_wrong_row_is_named(row, message):
    with pytest.raises(InputError, match=rf"t\.csv, row 5: {message}"):
        from_text("t.csv", f"My boxes\n{HEADER}b.png,nut,1,2,3,4\n\n{row}\n")


def test_a_table_from_a_spreadsheet():
    text = "Filename\tLabel\txmin\tymin\txmax\tymax\nC:\\pics\\A.V1.JPG\t'=1+1\t1,5\t2\t81\t9\nb\t\t\t\t\t\n"
    truths = from_text("t.txt", text)
    assert truths[A].boxes.tolist() == [[1.5, 2, 80, 9]] and truths[A].names.tolist() == ["=1+1"]
    assert truths[B].listed and not len(truths[B].boxes)


def test_letter_case_makes_no_new_class_except_of_a_letter():
    rows = "".join(f"b.png,{name},1,2,3,4\n" for name in ("Nut", "NUT", "a", "A", "\u00e9", "e\u0301"))
    assert from_text("t.csv", HEADER + rows)[B].names.tolist() == ["Nut", "Nut", "a", "A", "\u00e9", "\u00e9"]


def test_pictures_of_one_name_are_told_apart_by_their_folders():
    left, right = sizes = {Path("left/a.png"): SIZE, Path("right/a.png"): SIZE}
    truths = from_text("t.csv", f"{HEADER}data/right/a.png,nut,1,2,3,4\n", sizes)
    assert (len(truths[left].boxes), len(truths[right].boxes)) == (0, 1)
    with pytest.raises(InputError, match=r"row 2: 'a\.png' could be"):
        from_text("t.csv", f"{HEADER}a.png,nut,1,2,3,4\n", sizes)
    both = f"{HEADER}left/a.png,nut,70,2,99,4\nright/a.png,nut,1,2,3,4\n"
    assert from_text("t.csv", both, {right: SIZE})[right].boxes.tolist() == [[1, 2, 3, 4]]
    with pytest.raises(InputError, match=r"row 3: .* would both be"):
        from_text("t.csv", both, {Path("a.png"): SIZE})


@pytest.mark.parametrize(
    ("kind", "before", "after"),
    [
        ("csv", "bolt", "Ignore"),
        ("labelme", "bolt", "__ignore__"),
        ("coco", '"category_id": 2', '"category_id": 2, "iscrowd": 1'),
        ("voc", "<name>bolt</name>", "<name>bolt</name><difficult>1</difficult>"),
    ],
)
def test_ignore_regions(kind, before, after):
    source = write_annotations(kind, Path("truth"), A)
    (file,) = Path("truth").iterdir()
    file.write_text(file.read_text().replace(before, after))
    truth = by_picture(source, PICTURES)[A]
    assert truth.boxes.tolist() == BOXES[:1] and truth.ignore.tolist() == BOXES[1:]
    assert truth.ignored([[41, 31, 45, 35], [30, 30, 44, 50], [0, 0, 5, 5]]).tolist() == [True, False, False]


def test_annotations_of_other_pictures_are_passed_over_with_a_remark():
    Path("t.csv").write_text(f"{HEADER}b.png,nut,1,2,3,4\nb.jpg,nut,5,5,9,9\nc.png,nut,1,2,3,400\n")
    truths = read_annotations("t.csv", PICTURES)
    assert truths[B, 0].boxes.tolist() == [[1, 2, 3, 4]]
    assert truths.remarks == ("Annotated, but not among the pictures given: 2, such as b.jpg.",)


def test_a_few_stray_boxes_are_mended_or_left_out_with_a_remark():
    rows = "70,5,99,20", "30,20,10,5", "90,5,99,20", "1,2,3,4"
    Path("t.csv").write_text(HEADER + "".join(f"b.png,nut,{row}\n" for row in rows))
    truths = read_annotations("t.csv", PICTURES)
    assert truths[B, 0].boxes.tolist() == [[70, 5, 80, 20], [10, 5, 30, 20], [1, 2, 3, 4]]
    assert "1 of 4 annotations, such as t.csv, row 4" in truths.remarks[0]


@pytest.mark.parametrize(
    "text",
    [
        "image,x0,y0,x1,y1\nb.png,0.1,0.1,0.3,0.3",
        "image,x1,y1,x2,y2\nb.png,8,6,24,18",
        "image,left,top,w,h\nb.png,8,6,16,12",
        "image,x_center,y_center,width,height\nb.png,0.2,0.2,0.2,0.2",
        "filename,width,height,xmin,ymin,xmax,ymax\nb_png.rf.0123456789abcdef0123456789abcdef.jpg,80,60,8,6,24,18",
        "image,x0 (px),y0 [px],x1_px,y1\n/data/upload/3/0f3c12ab-b.png,8,6,24,18",
        "image,x0,y0,x1,y1\n,px,px,px,px\nb.png,8,6,24,18",
    ],
)
def test_other_ways_to_write_a_box(text):
    assert from_text("t.csv", text)[B].boxes.tolist() == BOXES[:1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("image,x,y,width,height\nb.png,8,6,16,12", "could be a box's corner or its centre"),
        ("image,x,y\n,(mm),(mm)\nb.png,8,6", "x is in mm, and needs pixels"),
        ("image,x\nb.png,8", "no column y; needs image, x0, y0, x1, y1 or image, x, y"),
    ],
)
def test_a_table_that_could_mean_two_things_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        from_text("t.csv", text)


def test_photos_are_found_for_label_images():
    labels = [Path("images/b_cp_masks.png"), Path("masks/a.v1.tif")]
    Image.new("L", SIZE).save(labels[0])
    assert find_photos("images", labels) == dict(zip(labels, (B, A), strict=True))
    with pytest.raises(InputError, match=r"c_mask\.png: has no photo named c in images"):
        find_photos("images", [Path("c_mask.png")])


def test_labelme_circles_and_groups():
    shapes = [
        {"label": "coin", "shape_type": "circle", "points": [[4, 20], [7, 24]]},
        {"label": "rod", "shape_type": "rectangle", "points": [[20, 9], [10, 5]], "group_id": 1},
        {"label": "rod", "points": [[30, 5], [40, 5], [35, 12]], "group_id": 1},
    ]
    truth = from_text("t/b.json", json.dumps({"shapes": shapes, "imagePath": "stale.png"}))[B]
    assert truth.boxes.tolist() == [[0, 15, 9, 25], [10, 5, 40, 12]]


@pytest.mark.parametrize("names", ["names: [nut, 'bolt']", "nc: 2\nnames:\n  0: nut\n  1: bolt"])
def test_yolo_polygons_and_names_from_the_data_set_file(names):
    Path("data.yaml").write_text(names)
    truth = from_text("labels/b.txt", "1 0.1 0.1 0.5 0.1 0.3 0.5\n")[B]
    assert truth.boxes.tolist() == [[8, 6, 40, 30]] and truth.names.tolist() == ["bolt"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("t/b.txt", "0 .5 .5 .1 .1\n0 .5 .5", r"b\.txt, row 2: needs a class number"),
        ("t/b.txt", "0 40 30 8 8", "row 1: needs shares"),
        ("t/b.xml", "<annotation><object/></annotation>", r"b\.xml, object 1: needs a bndbox"),
        ("t/b.xml", "<annotation>", "line 1: not valid XML"),
        ("t/b.json", '{"shapes": [{"shape_type": "point"}]}', "shape 1: needs a label and points$"),
        ("t.json", '{"images": [], "annotations": [{"image_id": 3}]}', "annotation 1: image_id 3 is not"),
        ("t.json", "[1]", "neither COCO"),
        ("t.json", "{", "not valid JSON"),
    ],
)
def test_a_damaged_file_is_named_with_its_entry(name, text, message):
    with pytest.raises(InputError, match=message):
        from_text(name, text)


def test_labels_are_renumbered_and_negative_ones_ignored():
    labels = np.zeros(SIZE[::-1], np.int32)
    labels[1:3, 1:3], labels[1:3, 3:5], labels[9, 9], labels[20:30, 20:40] = 70_000, 5, 5, -1
    truth = from_labels(labels)[A]
    assert truth.boxes.tolist() == [[3, 1, 10, 10], [1, 1, 3, 3]]
    assert truth.ignore.tolist() == [[20, 20, 40, 30]]


def test_a_two_valued_mask_has_an_object_for_each_piece():
    mask = np.zeros(SIZE[::-1], np.uint8)
    assert from_labels(mask, "b_mask.png")[B].boxes.shape == (0, 4)
    mask[1:3, 1:3] = mask[9:12, 9:12] = 255
    assert len(from_labels(mask, "b_mask.png")[B].boxes) == 2


def test_a_copy_of_the_picture_beside_its_mask_is_no_mask():
    from_labels(np.zeros(SIZE[::-1], np.uint8), "b.png")
    assert len(from_labels(np.eye(*SIZE[::-1], dtype=np.uint8), "b_mask.png")[B].boxes) == 1


def test_pages_of_a_stack_are_kept_apart():
    Path("masks").mkdir()
    tifffile.imwrite("masks/b.tif", np.stack([np.zeros(SIZE[::-1]), np.eye(*SIZE[::-1])]).astype(np.uint8))
    assert [len(truth.boxes) for truth in read_annotations("masks", PICTURES).values()] == [0, 1]


def test_masks_are_found_by_stem_and_each_picture_has_one():
    folder = write_annotations("labels", Path("masks"), A)
    (mask,) = folder.iterdir()
    assert find_masks(folder, PICTURES) == {A: mask}
    shutil.copy(mask, mask.with_suffix(".bmp"))
    with pytest.raises(InputError, match="already has the mask"):
        find_masks(folder, PICTURES)
