# A GitHub Actions workflow that fails a pull request which makes a program slower or hungrier.
# Copy it to .github/workflows/, change the lines that build and run the program, and set the
# repository's variable TICKPROF_ZIP to the address of tickprof's zip for Windows.
name: Performance

on: pull_request

permissions:
  contents: read
  pull-requests: write # for the comment

defaults:
  run:
    shell: bash

jobs:
  gate:
    runs-on: windows-latest
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: old
      - uses: actions/checkout@v4
        with:
          path: new
      - name: Install tickprof
        env:
          ZIP: ${{ vars.TICKPROF_ZIP }}
        run: |
          curl --fail --location --output tickprof.zip "$ZIP"
          unzip -q tickprof.zip
          cygpath --absolute --windows tickprof-*/bin >> "$GITHUB_PATH"
      - name: Build and record both, on the same machine
        run: |
          for side in old new; do
            gcc -O2 -g "$side/app.c" -o "$side/app.exe"
            tickprof run --heap --repeat 5 -o "$side-runs" "$side/app.exe" new/input.txt
          done
      - name: Compare
        run: >
          tickprof diff old-runs new-runs --cpu --heap --fail-above 10 --markdown --html diff.html
          | tee summary.md >> "$GITHUB_STEP_SUMMARY"
      # A pull request from a fork may not comment, and has the job's summary alone.
      - name: Comment
        if: >-
          !cancelled() && hashFiles('diff.html') != ''
          && github.event.pull_request.head.repo.full_name == github.repository
        env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.html_url }}
        run: gh pr comment "$PULL_REQUEST" --body-file summary.md
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: flame-graph
          path: diff.html
