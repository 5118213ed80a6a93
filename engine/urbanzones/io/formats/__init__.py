"""Any supported file, folder or archive as a table."""
