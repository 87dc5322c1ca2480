"""Differentially private releases. The privacy argument is in `accountant`."""
