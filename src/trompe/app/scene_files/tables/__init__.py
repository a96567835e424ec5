"""A forester's table, read the same however a spreadsheet saved it."""
