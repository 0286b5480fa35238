"""Several tests of one patient on top of each other, a small plot per sensor."""

import math
from collections.abc import Sequence
from dataclasses import replace

from device.messages import Message
from device.profile import Phase, Sensor
from device.recording import Recording
from engine.signals.grid import clean_air
from gui.plots.canvas import Canvas, add_line, pen, use_small_ticks, with_unit
from gui.plots.downsampling import Downsampler, times_of

MOST_OVERLAID = 8
_MOST_SENSORS = 24


def draw_overlay(canvas: Canvas, named: Sequence[tuple[str, Recording]]) -> None:
    """Each test is shown as its change from clean air, from the start of its sample."""
    canvas.clear()
    if not named:
        canvas.add_note(Message("plots.overlay.no_tests"))
        return
    sensors: dict[str, Sensor] = {s.name: s for _, recording in named for s in recording.sensors}
    shown = list(sensors.values())[:_MOST_SENSORS]
    across = min(len(shown), math.ceil(math.sqrt(1.6 * len(shown))))
    clocked = all(recording.time is not None for _, recording in named)
    note = Message("plots.overlay.seconds" if clocked else "plots.overlay.steps")
    canvas.add_key([name for name, _ in named], across, note=note, per_line=4)
    plots = {}
    for place, sensor in enumerate(shown):
        title = with_unit(sensor.name, sensor.unit)
        plots[sensor.name] = plot = canvas.add_plot(
            1 + place // across, place % across, title=title
        )
        for side in ("left", "bottom"):
            use_small_ticks(plot, side)
    for turn, (_, recording) in enumerate(named):
        recording = recording if clocked else replace(recording, time=None, profile=None)
        downsampled = Downsampler().downsample(recording)
        x = downsampled.x - times_of(recording)[recording.rows(Phase.SAMPLE)][:1].sum()
        y = downsampled.y - clean_air(recording)
        for column, name in enumerate(recording.sensor_names):
            if name in plots:
                add_line(plots[name], x, y[:, column], pen(turn, 1))
