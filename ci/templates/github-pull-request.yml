# Copy to .github/workflows/. Set the repository variable HEADROOM_DEB to the URL of a Headroom
# package, and replace the step that installs your models' own requirements.
name: Headroom
on: pull_request
permissions:
  contents: read
jobs:
  expectations:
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
      # Each finding is also marked on its line of the expectation file.
      - name: Check the models
        run: headroom run expectations --exclude-tag nightly --jobs "$(nproc)" --out results --keep none
      - name: Show the summary
        if: ${{ !cancelled() && hashFiles('results/summary.md') != '' }}
        run: cat results/summary.md >> "$GITHUB_STEP_SUMMARY"
      # For an intended change: headroom accept --from results.json
      - name: Keep results.json, junit.xml, the page and the logs
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: headroom-results
          path: results
