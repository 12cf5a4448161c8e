"""ROC analysis and intervals."""
