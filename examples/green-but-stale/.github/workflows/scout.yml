name: Scout
on:
  schedule:
    - cron: "17 14 * * 1"
permissions:
  contents: write
  pull-requests: write
jobs:
  scout:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - name: Scout
        env:
          SCOUT_SECRET: ${{ secrets.SCOUT_SECRET }}
        run: |
          if [ -z "$SCOUT_SECRET" ]; then
            echo "No secret, nothing to do"
            exit 0
          fi
          node scripts/scout.mjs > content/compass.json
      - name: Propose
        uses: peter-evans/create-pull-request@v7
        with:
          branch: scout/update
