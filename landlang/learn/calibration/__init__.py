"""Calibration turns the learners' estimates into chances that mean what they say.

Start with `fit`. It tests the learners on land that they have not seen (`held_out`), and finds
with `regression` how much to trust them. The result is a `Blend`, which is applied to every
prediction.
"""
