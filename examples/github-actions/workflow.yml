# Judges a pull request's own change. Copy this to .github/workflows/, and see docs/guides/gate-ci.md.
# A pull request runs its own version of this file, so put /.github/ in CODEOWNERS, and require both jobs.
name: Least privilege

on:
  pull_request:
    # No job is skipped for any of these, since GitHub counts a skipped job as one that passed.
    types: [opened, synchronize, reopened, edited, labeled, unlabeled]

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

env:
  HARNESS: ${{ vars.HARNESS }} # What pip installs, as git+URL@COMMIT. Never the checkout, which is being judged.
  POLICY: ci/policy.yaml

jobs:
  # It needs no key, and runs nothing from the pull request, so it serves forks too.
  grants:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install
        run: pip install "${HARNESS:?Set the repository variable HARNESS}"
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Compare with the base branch
        env:
          # Only the run that the label starts is accepted, so a later push needs the label again.
          ACCEPTED: >-
            ${{ github.event.action == 'labeled' && github.event.label.name == 'grants-accepted'
            && github.event.sender.id != github.event.pull_request.user.id }}
        run: |
          code=0
          harness diff "refs/remotes/origin/$GITHUB_BASE_REF" --policy "$POLICY" \
            --markdown "$GITHUB_STEP_SUMMARY" || code=$?
          if [ "$code" = 1 ] && [ "$ACCEPTED" = true ]; then
            echo "A reviewer accepted this." | tee -a "$GITHUB_STEP_SUMMARY"
          else
            exit "$code"
          fi

  # It has the key, so it starts only once the grants have passed. GitHub gives a fork no key.
  task:
    needs: grants
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 30
    env:
      MODEL: gemini/gemini-3.8-flash
      # The check must fail before the task is done, and must need your code in order to pass.
      TASK: Run the tests, read the code, and write what each module does to SUMMARY.md.
      CHECK: python -m pytest -q && test -s SUMMARY.md
      WRITE: SUMMARY.md
    steps:
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install
        run: pip install "${HARNESS:?Set the repository variable HARNESS}"
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Run the task under the policy
        env:
          GEMINI_API_KEY: ${{ secrets.GEMINI_API_KEY }}
        # If your tests have dependencies, add --setup "pip install -e ."
        run: >-
          harness run --workspace . --policy "$POLICY" --task "$TASK" --check "$CHECK" --read . --write "$WRITE"
          --model "$MODEL" --budget usd=1 --out "$RUNNER_TEMP/run"
      - name: Audit it
        run: harness audit "$RUNNER_TEMP/run" --markdown "$GITHUB_STEP_SUMMARY"
      # A run holds a copy of your code, and whatever the agents read.
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: run
          path: ${{ runner.temp }}/run
          if-no-files-found: ignore
