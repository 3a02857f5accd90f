"""Neural networks in torch. Nothing outside this package imports torch.

Each deep learner is a branch of a network. A voter is a branch whose chances count in the result.
The other branches only supply the input of another branch. A date is one class map of a history.
"""
