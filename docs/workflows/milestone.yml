name: gsd milestone

on:
  workflow_dispatch:
    inputs:
      milestone:
        description: The milestone to build, such as M002-k3x9qa
        required: true

concurrency: gsd-${{ inputs.milestone }}

permissions:
  contents: write
  pull-requests: write

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 330
    env:
      MILESTONE: ${{ inputs.milestone }}
    steps:
      - uses: actions/checkout@v5
        with:
          # gsd resumes from the branches that an earlier run pushed.
          fetch-depth: 0
          # The agent has a shell, and must not find a token that can push.
          persist-credentials: false

      - name: Install gsd and the agent
        env:
          GSD_REPOSITORY: ${{ vars.GSD_REPOSITORY }}
        run: |
          cargo install --locked --git "$GSD_REPOSITORY" gsd-cli
          npm install --global @anthropic-ai/claude-code
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"

      - name: Build the milestone
        timeout-minutes: 300
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: gsd auto --milestone "$MILESTONE" --budget 25

      - name: Push what was finished
        if: always()
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh auth setup-git
          git push origin "refs/heads/milestone/*:refs/heads/milestone/*" "refs/heads/gsd/*:refs/heads/gsd/*"

      - name: Open the pull request
        env:
          GH_TOKEN: ${{ github.token }}
        run: >-
          gh pr create --head "milestone/$MILESTONE" --title "$MILESTONE"
          --body-file ".gsd/milestones/$MILESTONE/$MILESTONE-PULL-REQUEST.md"
