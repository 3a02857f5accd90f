"""Reading demand tables and `allow` tables from CSV files."""
