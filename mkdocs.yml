site_name: scca
site_description: Sparse canonical correlation analysis
use_directory_urls: false
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]
hooks: [docs/hooks.py]
exclude_docs: "*.py"
validation:
  omitted_files: warn
  anchors: warn
  unrecognized_links: warn
markdown_extensions: [tables, pymdownx.superfences, {toc: {permalink: true}}]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            inherited_members: true
            members_order: source
            filters: ["!^_", "!^(analysis|dataset|settings)$"]
nav:
  - index.md
  - Start:
      - tutorial.md
      - tutorial_outcome.md
      - reading.md
      - mixomics.md
  - Use:
      - input.md
      - preparation.md
      - results.md
      - outcomes.md
      - outcome_columns.md
      - apply.md
      - large.md
      - python.md
      - workflow.md
  - Reference:
      - settings.md
      - api.md
      - files.md
      - methods.md
  - Evidence:
      - benchmarks.md
      - studies.md
  - Maintain:
      - architecture.md
      - changelog.md
