"""From a crowd's answers to labels, a classifier, and advice on each annotator."""
