"""Two ways to draw a figure. The tests use the rough one unless they ask for the other."""

import hashlib

from landlang.report import figure_files

draw_in_full = figure_files.draw


def draw_roughly(title, panels, legend, note):
    """Draw nothing but a hash of what is to be drawn, which is quick and shows any change to it."""
    digest = hashlib.sha256(repr((title, panels, legend, note)).encode()).hexdigest()
    return [(10, 10, "")] * len(panels), f"<svg><!-- {digest} --></svg>", digest.encode()
