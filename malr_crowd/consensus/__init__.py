"""From a crowd's answers to labels, a classifier, and advice on each annotator.

`classifier.py` lists the steps. In the order that they run:

- before the model: `grades` (are the classes a scale?), `constant` annotators and `groups` that
  err together. They decide the `ballot`: whose answers count, and for how much;
- the model: `model` has the EM loop, and `habits` its prior. `explanations` fits it to each ballot;
- after it: `features`, `confidence`, `gold` and `accuracy`;
- what to tell the user: `diagnosis`, from `annotators`, `advice` and `cautions`.
"""
