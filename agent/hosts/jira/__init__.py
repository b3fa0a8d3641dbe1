"""Jira Cloud and Data Center: a ticket, its comments and its transitions."""
