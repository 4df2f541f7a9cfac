from dataclasses import replace

import numpy as np
from scanning import blocks

from shapesight.pipelines.scan.run import scan
from shapesight.report.notebook import objects_html


def test_objects_show_as_a_picture_and_a_table_without_script(tmp_path, open_report):
    objects = scan(blocks((10, 10, 50, 30), (90, 40, 130, 100)))
    html = objects_html(objects.with_columns({"name": np.array(["<b>x</b>", "=1+1"], object)}))
    (tmp_path / "cell.html").write_text(html)
    page = open_report(tmp_path / "cell.html")
    assert page.locator("script, style, b").count() == 0
    assert page.locator("svg text").all_text_contents() == ["1", "2"]
    assert page.locator("svg image").bounding_box()["width"] > 500
    first = dict(zip(*(row.split("\t") for row in page.locator("tr").all_inner_texts()[:2]), strict=True))
    assert (first["name"], first["area"]) == ("<b>x</b>", "800")


def test_no_objects_and_no_picture_still_show():
    objects = scan(blocks((10, 10, 50, 30)))
    assert "0 objects" in objects_html(objects[:0])
    assert "<svg" not in objects_html(replace(objects[:0], picture=None))
    assert "<path" in objects_html(replace(objects, picture=None))
