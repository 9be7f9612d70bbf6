"""Ways out: the envelope of model files, and one formula writer for SQL and workbooks. They know no family."""
