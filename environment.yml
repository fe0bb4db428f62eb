# conda env create -f environment.yml, from the checkout. On Linux this is the small, CPU-only install.
name: facelib
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pytorch-cpu=2.13.0
  - pip
  - pip:
      - -c constraints.txt
      - -e .[dev]
