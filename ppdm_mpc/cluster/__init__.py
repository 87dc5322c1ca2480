"""A consortium as its analyst uses it: deployed, or started on this machine."""
