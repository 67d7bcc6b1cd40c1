# conda-forge has no Snakemake, so it gives Python, and pip installs this checkout.
name: scca
channels:
  - conda-forge
dependencies:
  - python>=3.11,<3.14
  - pip
  - pip:
      - -e .
