"""The dialog that opens or adds data."""
