"""From a crowd's answers to labels, a classifier, and advice on each annotator.

The modules here are the steps of `CrowdClassifier.fit`: start at classifier.py.
"""
