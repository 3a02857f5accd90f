"""The `edge_risk` learner, which the benchmark model of VT0007 is made of."""
