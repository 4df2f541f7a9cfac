import numpy as np

from shapesight.report.tracks import TrackReport
from shapesight.tracking.linker import COLUMNS


def test_a_long_run_is_thinned_and_the_page_says_so(tmp_path):
    report, rng = TrackReport("<b>points</b>"), np.random.default_rng(0)
    for first in range(0, 3000, 100):
        frame, track = np.indices((100, 500)).reshape(2, -1)
        columns = {name: rng.random(len(frame)) for name in COLUMNS}
        report.add(columns | {"frame": first + frame, "track": track + 1})
    report.write(tmp_path / "report.html", {"tracks": 500}, {})
    page = (tmp_path / "report.html").read_text()
    assert "One track in 4 is shown" in page and "Frames after 1,600 are not shown" in page
    assert len(page) < 4e6 and "<b>points" not in page
