"""The site agent."""
