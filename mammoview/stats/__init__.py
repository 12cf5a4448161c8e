"""ROC and FROC analysis, intervals, paired tests and the Bayes classifier."""
