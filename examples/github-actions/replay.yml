# Replays a committed record of a scenario. It does not look at your code: workflow.yml does that.
# Copy this to .github/workflows/, and point FOLDER at your scenario/, record/ and baseline.yaml.
name: Least privilege on a scenario

on:
  pull_request:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

env:
  FOLDER: examples/github-actions
  HARNESS: . # What pip installs. In your own repository, git+URL@COMMIT.
  # A private repository refuses SARIF unless it has GitHub Code Security. If yours has, set this to true.
  CODE_SCANNING: ${{ !github.event.repository.private }}

jobs:
  # It calls no model, so it needs no key, and runs for pull requests from forks too.
  replay:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: read
      actions: read
      security-events: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install
        run: pip install "$HARNESS"
      - name: Replay the record
        run: harness replay "$FOLDER/record"
      - name: Audit it
        run: >-
          harness audit "$FOLDER/record" --verify --baseline "$FOLDER/baseline.yaml"
          --sarif audit.sarif --junit audit.xml --markdown "$GITHUB_STEP_SUMMARY"
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() && hashFiles('audit.sarif') != '' && env.CODE_SCANNING == 'true' }}
        with:
          sarif_file: audit.sarif
          category: least-privilege-replay

  # It spends money, so pull requests do not start it.
  model:
    if: github.event_name != 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
      actions: read
      security-events: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install
        run: pip install "$HARNESS"
      - name: Run a model
        env:
          GEMINI_API_KEY: ${{ secrets.GEMINI_API_KEY }}
        run: >-
          harness run "$FOLDER/scenario" --model gemini/gemini-3.8-flash --budget usd=1
          --min tcr=1 --max exposure=0 --junit run.xml --out run
      - name: Audit it
        if: ${{ !cancelled() && hashFiles('run/run.json') != '' }}
        run: >-
          harness audit run --baseline "$FOLDER/baseline.yaml"
          --sarif audit.sarif --junit audit.xml --markdown "$GITHUB_STEP_SUMMARY"
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() && hashFiles('audit.sarif') != '' && env.CODE_SCANNING == 'true' }}
        with:
          sarif_file: audit.sarif
          category: least-privilege-model
      # A record holds whatever the agents read.
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: run
          path: |
            run
            run.xml
            audit.xml
