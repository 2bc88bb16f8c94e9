"""Writes a drawing as SVG inside the page. The user's words stay text."""

from collections.abc import Sequence

from markupsafe import Markup, escape

from pla_flow_plugins.reporters.plotting.shapes import Drawing, Point

WIDTH = 356  # of every chart, in pixels. That is the width of a phone's screen
_ANCHORS = {"left": "start", "center": "middle", "right": "end"}


def svg_of(drawing: Drawing, title: str) -> Markup:
    parts = [f'<polygon points="{_places(points)}" fill="{colour}"/>' for points, colour in drawing.areas]
    for points, colour, width in drawing.lines:
        parts.append(f'<polyline points="{_places(points)}" stroke="{colour}" stroke-width="{width:g}"/>')
    for x, y, text, align, size, colour in drawing.texts:
        style = f'text-anchor="{_ANCHORS[align]}" font-size="{size}" fill="{colour}"'
        parts.append(f'<text x="{x:.0f}" y="{y + 0.35 * size:.0f}" {style}>{escape(text)}</text>')
    box = f"0 0 {drawing.width} {drawing.height}"
    return Markup(f'<svg class="chart" viewBox="{box}" role="img" aria-label="{escape(title)}">{"".join(parts)}</svg>')


def _places(points: Sequence[Point]) -> str:
    return " ".join(f"{x:.4g},{y:.4g}" for x, y in points)
