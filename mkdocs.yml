site_name: shapesight
site_description: Find the objects in a picture, measure them, name them, and show which are odd and why.
use_directory_urls: false # So that the pages can be read from a folder, with no server.

theme:
  name: mkdocs
  highlightjs: false # It would be loaded from another site.

hooks: [docs/hooks.py]
exclude_docs: |
  *.py
  __pycache__/
  !examples/*.py

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - toc: {permalink: true, toc_depth: 2}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            extensions: [docs/hooks.py]
            docstring_style: numpy
            docstring_options: {warnings: false} # A docstring leaves out the types that its signature gives.
            docstring_section_style: list
            filters: ["!^_"]
            members_order: source
            separate_signature: true
            show_root_full_path: false
            show_root_heading: true
            show_source: false

nav:
  - Start:
      - Overview: index.md
      - Tutorial: tutorial.md
      - Common jobs: jobs.md
      - Wrong results: troubleshooting.md
      - The workbench: workbench.md
      - Commands: commands.md
  - Find:
      - Finding objects: finding.md
      - The classic detector: classic.md
      - Annotations and evaluation: evaluation.md
      - Ribbons: ribbons.md
  - Measure:
      - Columns: columns.md
      - Real units: units.md
      - Channels and spots: channels.md
      - Summaries: summaries.md
      - Neighbours and complexes: relations.md
      - Tracks: tracks.md
  - Name and inspect:
      - Naming and comparing: naming.md
      - Oddness: oddness.md
      - Pass or fail: tolerances.md
      - Watching: watch.md
  - Files:
      - Formats: formats.md
      - Reports: reports.md
      - Models: models.md
      - Edits: edits.md
      - Large jobs: scale.md
  - For programmers:
      - The library: library.md
      - Reference: reference.md
      - Classifiers: classifiers.md
      - Image filters: filters.md
      - Methods and papers: methods.md
      - Benchmarks: benchmarks.md
      - Architecture: architecture.md
  - Changelog: changelog.md
