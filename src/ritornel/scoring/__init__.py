"""From predictions to results: score tables and their writers, totals, generation and rescoring."""
