"""Ways out: model files, SQL, workbooks and CSV. These take fitted state, and import no estimator."""
