"""What is due, and the crontab entry."""
