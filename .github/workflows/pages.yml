name: Publish the site
on:
  push:
    branches: [main]
  workflow_dispatch:
permissions:
  contents: read
  pages: write
  id-token: write
concurrency: pages
jobs:
  publish:
    runs-on: ubuntu-latest
    env:
      RUSTUP_TOOLCHAIN: "1.100"
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.100 --target wasm32-unknown-unknown --component clippy,rustfmt
      - uses: actions/setup-node@v4
        with:
          node-version: 26
      # Provides binaryen, which splits the first module.
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/cache@v4
        with:
          path: ~/.cache/keyheat
          key: tools-${{ hashFiles('scripts/tools.sh', 'Cargo.lock') }}
      # Lints, runs every test, and leaves the tested site in dist/.
      - run: bash .ci/run
      - uses: actions/upload-pages-artifact@v3
        with:
          path: dist
      - id: deploy
        uses: actions/deploy-pages@v4
