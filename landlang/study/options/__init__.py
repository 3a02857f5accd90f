"""The options of each learner and allocator. Importing them loads no numerical library."""
