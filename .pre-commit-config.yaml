# The hook uses the tools in .env/, so it agrees with CI. Turn it on with: pre-commit install
repos:
  - repo: local
    hooks:
      - id: lint
        name: style, types and import rules
        entry: make lint
        language: system
        pass_filenames: false
        files: \.(py|toml|cfg)$
