"""What an analyst does with a finished job: tables, rules, measures and files."""
