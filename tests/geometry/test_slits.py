import numpy as np

from shapesight.geometry.slits import ANGLES, slit_distances, slit_scans, slit_spectra


def hook():
    chip = np.zeros((1, 32, 32))
    chip[0, 8:24, 10:14] = chip[0, 20:24, 10:21] = 1
    return chip


def test_a_scan_is_a_projection():
    scans, places = slit_scans(hook())[0], np.arange(32)
    np.testing.assert_allclose(scans.sum(axis=1), hook().sum(), rtol=1e-3)
    y, x = np.nonzero(hook()[0])
    np.testing.assert_allclose(
        scans[[0, ANGLES // 4]] @ places / hook().sum(), [x.mean(), y.mean()], rtol=1e-3
    )


def test_a_turn_only_shifts_the_scans():
    turned = slit_scans(np.rot90(hook(), -1, axes=(1, 2)))
    np.testing.assert_allclose(turned, np.roll(slit_scans(hook()), ANGLES // 4, axis=1), atol=1e-4)


def test_spectra_and_distances_ignore_turns_and_mirroring_unless_upright():
    bar = hook() * (np.arange(32) < 14)
    scans = slit_scans(np.concatenate([hook(), np.rot90(hook(), axes=(1, 2)), hook()[..., ::-1], bar]))
    np.testing.assert_allclose(slit_spectra(scans)[1:3], slit_spectra(scans)[[0, 0]], atol=1e-4)
    assert (slit_distances(scans[:1], scans)[0] < 0.01).tolist() == [True, True, True, False]
    assert (slit_distances(scans[:1], scans, upright=True)[0] < 0.01).tolist() == [True, False, False, False]


def test_distances_agree_with_trying_every_shift():
    scans = slit_scans(np.random.default_rng(0).random((5, 16, 16)) < 0.3)
    views = np.array(
        [np.roll(hand, shift, axis=1) for hand in (scans, scans[:, ::-1]) for shift in range(ANGLES)]
    )
    plain = np.sqrt(((scans[:2, None, None] - views[:, 2:]) ** 2).mean(axis=(3, 4))).min(axis=1)
    np.testing.assert_allclose(slit_distances(scans[:2], scans[2:]), plain, rtol=1e-3)
