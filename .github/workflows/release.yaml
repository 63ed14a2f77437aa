name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: write # For the release and its files.
  packages: write # For the image and the chart.

jobs:
  release:
    runs-on: ubuntu-latest
    env:
      VERSION: ${{ github.ref_name }}
    steps:
    - uses: actions/checkout@v4
      with:
        persist-credentials: false
    - uses: actions/setup-go@v5
      with:
        go-version-file: go.mod
    - name: Name the image and the charts' repository
      run: |
        # Registries take only lower case.
        echo "IMAGE=ghcr.io/${GITHUB_REPOSITORY,,}:${VERSION#v}" >>"$GITHUB_ENV"
        echo "CHARTS=oci://ghcr.io/${GITHUB_REPOSITORY_OWNER,,}/charts" >>"$GITHUB_ENV"
    - run: make test
    - run: make dist
    - name: Log in to the registry
      env:
        TOKEN: ${{ github.token }}
      run: docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
    - run: make image chart-push
    - name: Publish the release
      env:
        GH_TOKEN: ${{ github.token }}
      run: gh release create "$VERSION" dist/* --verify-tag --generate-notes
