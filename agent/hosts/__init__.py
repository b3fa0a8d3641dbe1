"""Clients for the services that Darner reads tasks from and reports to."""
