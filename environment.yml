# conda env create -f environment.yml && conda activate malr && jupyter lab
# The numerical libraries have the versions of requirements.txt.
name: malr
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - numpy=2.4.6
  - scipy=1.17.1
  - scikit-learn=1.9.1
  - pandas=3.0.6
  - matplotlib-base=3.11.2
  - librosa=0.11.0
  - numba=0.68.0
  - soxr-python=1.0.0
  - pysoundfile=0.14.0
  - snowballstemmer=3.1.1
  - joblib=1.6.0
  - filelock
  - jinja2
  - lazy-loader
  - platformdirs
  - threadpoolctl
  - tqdm
  - ipykernel
  - ipywidgets
  - jupyterlab
  - nbclient
  - hypothesis
  - nbval
  - nltk
  - openpyxl
  - pytest
  - pytest-xdist
  - statsmodels
  - make
  - pip
  - pip:
      - -e .  # this project, and what else it needs; make adds the other development tools
