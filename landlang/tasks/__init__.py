"""Tasks, the cache that keeps their results, and the workers that compute them."""
