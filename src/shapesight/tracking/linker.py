"""Linking a stream of frames, a window at a time."""

from bisect import bisect

import numpy as np

from shapesight.core.errors import UsageError
from shapesight.core.types import Array, Floats, Ints
from shapesight.tracking.division import find_mothers
from shapesight.tracking.fitting import estimate_parameters, have_changed, refit, weigh_depth
from shapesight.tracking.motion import AGE, FRAME, ORIGIN, VX, VZ, X, Z, follow, smooth
from shapesight.tracking.shifts import global_shifts
from shapesight.tracking.sweep import NO_STATES, Detections, Links, MotionParameters, look_ahead, sweep

COLUMNS = ("track", "parent", "x_smooth", "y_smooth", "vx", "vy")
DEPTH_COLUMNS = ("z_smooth", "vz")
DEFAULT_GAP = 3
LONGEST_GAP = 1000

# A window settles at least this many detections and frames, and sees some frames more.
_WINDOW_DETECTIONS = 60_000
_WINDOW_FRAMES = 32
_FORESIGHT = 4
_SETTLED = 0.01  # A round that changes a smaller share of the links is the last.


class Linker:
    """Gives detections their tracks, holding only one window of frames at a time.

    Each window is linked forwards, backwards and forwards again, so that a link is chosen knowing both
    where the track came from and where the detection goes next.

    Attributes
    ----------
    parameters
        The estimates from the latest window; None before the first.
    totals
        The numbers of tracks, detections, bridged gaps and divisions so far.
    """

    def __init__(
        self,
        max_distance: float | None,
        max_gap: int | None,
        period: int = 1,
        totals: dict[str, int] | None = None,
    ) -> None:
        """``period`` is the step of the frame numbers; they must all differ by multiples of it.

        Linkers that share their ``totals`` never give two tracks one number.
        """
        max_gap = DEFAULT_GAP if max_gap is None else max_gap
        if max_distance is not None and not max_distance > 0:
            raise UsageError(f"max distance must be above 0, got {max_distance}")
        if not 0 <= max_gap <= LONGEST_GAP:
            raise UsageError(f"max gap must be from 0 to {LONGEST_GAP} frames, got {max_gap}")
        self.parameters: MotionParameters | None = None
        self.totals = totals or dict.fromkeys(("tracks", "sightings", "bridged_gaps", "divisions"), 0)
        self._limit, self._gap, self._period = float(max_distance or np.inf) * period, max_gap, period
        # The first rows that wait are already settled: the ends of the tracks that are still open.
        self._waiting: list[Detections] = []
        self._size = 0
        self._open_states: Floats = NO_STATES
        self._depth_weight: float | None = None
        self._open_tracks: Ints = np.empty((0, 2), np.int64)

    def add(self, detections: Detections) -> list[dict[str, Array]]:
        """Take detections ordered by frame, none earlier than those before.

        Returns blocks of ``COLUMNS``, with ``DEPTH_COLUMNS`` if depths differ. Their rows follow the order
        of the detections, some frames behind.
        """
        if not len(detections):
            return []
        points = np.column_stack([detections.points[:, :FRAME], detections.frames // self._period])
        self._waiting.append(Detections(points, detections.features))
        self._size += len(detections)
        blocks = []
        if self._size > _WINDOW_DETECTIONS:
            rest = Detections.concat(self._waiting)
            while ends := self._window(rest):
                cut, stop = ends
                block, open_ends = self._settle(rest[:stop], cut)
                blocks.append(block)
                # Writing the open ends just before the cut spares copying all that comes after it.
                start = cut - len(open_ends)
                rest.points[start:cut], rest.features[start:cut] = open_ends.points, open_ends.features
                rest = rest[start:]
            self._waiting, self._size = [rest], len(rest)
        return blocks

    def finish(self) -> dict[str, Array]:
        """The rows that are left, once there are no more frames."""
        if not self._size:
            return {name: np.empty(0, np.int64) for name in COLUMNS}
        return self._settle(Detections.concat(self._waiting), self._size)[0]

    def estimates(self) -> dict[str, float]:
        """What the latest window showed, for a step of one period. Errors are standard deviations."""
        if self.parameters is None:
            return {}
        motion = self.parameters.motion
        alpha, beta = motion.settled_gains()
        return {
            "alpha": alpha,
            "beta": beta,
            "gate": max(5 * (motion.noise / max(1 - alpha, 1e-12)) ** 0.5, self.parameters.reach),
            "position_error": motion.noise**0.5,
            "diffusion": motion.diffusion**0.5,
            "drift_x": motion.drift_x,
            "drift_y": motion.drift_y,
            **({"drift_z": motion.drift_z / self._depth_weight} if self._depth_weight else {}),
        }

    def _window(self, detections: Detections) -> tuple[int, int] | None:
        """The rows at which the next window stops settling and stops looking, if they have arrived."""
        frames, first = detections.frames, len(self._open_states)
        if len(frames) <= first + _WINDOW_DETECTIONS:
            return None
        last = max(frames[first + _WINDOW_DETECTIONS], frames[first] + _WINDOW_FRAMES)
        cut, stop = bisect(frames, last), bisect(frames, last + self._gap + _FORESIGHT)
        return (cut, stop) if stop < len(frames) else None

    def _settle(self, window: Detections, cut: int) -> tuple[dict[str, Array], Detections]:
        """The columns of the new rows before ``cut``, and the ends of the tracks that may go on."""
        first = len(self._open_states)
        if self._depth_weight is None:
            self._depth_weight = weigh_depth(window)
        weights = np.array([1, 1, self._depth_weight, 1])
        window = Detections(window.points * weights, window.features)
        steady, links, self.parameters = self._link(window, self._depth_weight)
        points, motion, shifts = (
            steady.points,
            self.parameters.motion,
            (window.points - steady.points)[:, :FRAME],
        )
        mothers = find_mothers(points, links, self.parameters)
        links.before[mothers >= 0] = -1
        follow(points, *links, (first, len(points)), motion)
        tracks = self._number(window.frames, links, mothers, cut)

        after, smoothed = links.after[:cut], smooth(points, links.before, links.states, first, motion)[:cut]
        smoothed[:, X:VX] += shifts[:cut]
        smoothed[:, VX:] /= self._period
        smoothed[:, [Z, VZ]] /= self.parameters.depth_weight
        smoothed[(links.states[:cut, AGE] == 0) & (after < 0), VX:] = np.nan

        frames = window.frames[:cut]
        is_open = ((after < 0) | (after >= cut)) & (frames >= frames[-1] - self._gap)
        is_open[mothers[:cut][mothers[:cut] >= 0]] = False
        ends = np.flatnonzero(is_open)
        open_ends, self._open_states, self._open_tracks = steady[ends], links.states[ends], tracks[ends]
        self._open_states[:, ORIGIN] = np.arange(len(ends))
        # The next window starts from where the global shifts so far have left the frame.
        open_ends.points[:, :FRAME] += shifts[cut - 1]
        open_ends.points[:, Z] /= self.parameters.depth_weight
        self._open_states[:, X:VX] += shifts[cut - 1]
        x, y, z, vx, vy, vz = smoothed[first:].T
        columns = dict(zip(COLUMNS, [*tracks[first:].T, x, y, vx, vy], strict=True))
        return columns | dict(
            zip(DEPTH_COLUMNS if self._depth_weight else (), (z, vz), strict=False)
        ), open_ends

    def _link(self, window: Detections, depth_weight: float) -> tuple[Detections, Links, MotionParameters]:
        """Also returns the window with its global shifts taken out, and the parameters that it showed."""
        parameters = self.parameters or estimate_parameters(window, self._gap, self._limit, depth_weight)
        links = sweep(window, parameters, None, self._open_states)
        shifts = global_shifts(window, links, parameters, len(self._open_states)) * (self._limit == np.inf)
        if shifts.any() or (self.parameters and have_changed(parameters, links)):
            window = Detections(window.points - np.pad(shifts, [(0, 0), (0, 1)]), window.features)
            parameters = estimate_parameters(window, self._gap, self._limit, depth_weight)
            links = sweep(window, parameters, None, self._open_states)
        # A second round mends a few more links, if the first found much to mend and the window is short.
        for _ in range(2 if len(window) < _WINDOW_DETECTIONS else 1):
            parameters, earlier = refit(window, links, parameters), links.before
            links = sweep(window, parameters, look_ahead(window, parameters, links), self._open_states)
            if np.mean(links.before != earlier) < _SETTLED:
                break
        return window, links, parameters

    def _number(self, frames: Floats, links: Links, mothers: Ints, cut: int) -> Ints:
        """The track and its parent for each row before ``cut``. Adds the new rows to the totals."""
        first, origins = len(self._open_tracks), links.states[:cut, ORIGIN].astype(np.int64)
        born, linked = (
            first + np.flatnonzero(test)
            for test in (links.before[first:cut] < 0, links.before[first:cut] >= 0)
        )
        daughters = born[mothers[born] >= 0]
        tracks = np.pad(self._open_tracks, [(0, cut - first), (0, 0)])
        tracks[born, 0] = self.totals["tracks"] + 1 + np.arange(len(born))
        tracks[daughters, 1] = tracks[origins[mothers[daughters]], 0]
        self.totals["tracks"] += len(born)
        self.totals["sightings"] += cut - first
        self.totals["bridged_gaps"] += int((frames[linked] - frames[links.before[linked]] > 1).sum())
        self.totals["divisions"] += len(daughters) // 2
        return tracks[origins]
