# Copy to .github/workflows/. Set the repository variable HEADROOM_DEB to the URL of a Headroom
# package, and replace the step that installs your models' own requirements.
name: Headroom nightly
on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
permissions:
  actions: read
  contents: read
# Each run takes the history from the one before it.
concurrency: headroom-nightly
jobs:
  nightly:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install Headroom
        env:
          HEADROOM_DEB: ${{ vars.HEADROOM_DEB }}
        run: |
          curl --fail --location --output "$RUNNER_TEMP/headroom.deb" "$HEADROOM_DEB"
          sudo apt-get update
          sudo apt-get install -y "$RUNNER_TEMP/headroom.deb"
      - name: Install the models' requirements
        run: pip install -r requirements.txt
      # From an artefact, since a cache is not saved by a job that fails, and may be evicted.
      - name: Fetch the latest history
        id: history
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          run=$(gh api "repos/$GITHUB_REPOSITORY/actions/artifacts?name=headroom-history" --jq '
            [.artifacts[] | select((.expired | not) and .workflow_run.head_branch == env.GITHUB_REF_NAME
              and .workflow_run.head_repository_id == .workflow_run.repository_id)]
            | max_by(.created_at) | .workflow_run.id // empty')
          if [ -n "$run" ]; then gh run download "$run" --name headroom-history; fi
      - name: Run every case
        run: headroom run expectations --out results --keep failed --history history.db
      - name: Look for drift
        if: ${{ !cancelled() && steps.history.outcome == 'success' }}
        run: headroom history history.db --last 90 --fail-on-drift 5% --html results/history.html
      - name: Show the summary
        if: ${{ !cancelled() && hashFiles('results/summary.md') != '' }}
        run: cat results/summary.md >> "$GITHUB_STEP_SUMMARY"
      - name: Keep the history
        if: ${{ !cancelled() && steps.history.outcome == 'success' }}
        uses: actions/upload-artifact@v4
        with:
          name: headroom-history
          path: history.db
          overwrite: true
      - name: Keep results.json, junit.xml, the pages and the logs
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: headroom-results
          path: results
          overwrite: true
