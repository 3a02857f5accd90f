"""The tasks that run and score hindcasts."""
