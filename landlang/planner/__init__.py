"""How much change the rules allow: from demand and rules to quotas in whole cells."""
