"""`landlang diff`: what differs between two studies, scenarios or runs."""
