"""Turns evidence into findings and a verdict, with the sign-offs that count."""
