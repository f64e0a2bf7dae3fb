"""Renders a record. A report knows nothing that the record does not hold."""
