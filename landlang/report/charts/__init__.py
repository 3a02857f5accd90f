"""Charts. `plots` says what they show, and the other modules draw them with matplotlib.

matplotlib is slow to import, so only the task that draws a figure imports those modules.
"""
