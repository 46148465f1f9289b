"""The vocabulary: records, errors, times, projects, terms and redaction."""
