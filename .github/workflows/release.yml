# Releases the version in agent/__init__.py. CONTRIBUTING.md has the steps.
name: Release
on: workflow_dispatch
permissions: {}
concurrency: release
env:
  IMAGE: ${{ vars.IMAGE }}

jobs:
  version:
    if: github.ref_name == github.event.repository.default_branch
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    permissions:
      contents: read
    outputs:
      version: ${{ steps.read.outputs.version }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
          fetch-depth: 0
      - id: read
        run: |
          : "${IMAGE:?Set the repository variable IMAGE to the full name of the image.}"
          version=$(scripts/release version)
          echo "version=$version" >> "$GITHUB_OUTPUT"

  checks:
    needs: version
    uses: ./.github/workflows/ci.yml # zizmor: ignore[self-repository] actionlint does not know `$/` yet
    permissions:
      contents: read

  build:
    needs: [version, checks]
    strategy:
      matrix:
        suffix: ["", "-semantic"]
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 20
    permissions:
      contents: read
      packages: write # the image
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: Build and push, with an SBOM and the build's record
        env:
          TOKEN: ${{ github.token }}
          TAG: ${{ needs.version.outputs.version }}${{ matrix.suffix }}-${{ runner.arch }}
          REQUIREMENTS: ${{ matrix.suffix && 'semantic' || 'runtime' }}
        run: |
          docker login "${IMAGE%%/*}" --username "$GITHUB_ACTOR" --password-stdin <<< "$TOKEN"
          docker buildx create --use
          docker buildx build --push --sbom=true --provenance=mode=max --tag "$IMAGE:$TAG" \
            --build-arg "REQUIREMENTS=$REQUIREMENTS" \
            --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" \
            --label "org.opencontainers.image.revision=$GITHUB_SHA" .

  publish:
    needs: [version, build]
    strategy:
      matrix:
        suffix: ["", "-semantic"]
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write # the tags and the release
      packages: write # the image for both processors
      id-token: write # the signature
      attestations: write # the provenance
      artifact-metadata: write # where the image is stored
    env:
      VERSION: ${{ needs.version.outputs.version }}
      SUFFIX: ${{ matrix.suffix }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - id: image
        name: Join the two processors' images
        env:
          TOKEN: ${{ github.token }}
        run: |
          name=$IMAGE:$VERSION$SUFFIX
          docker login "${IMAGE%%/*}" --username "$GITHUB_ACTOR" --password-stdin <<< "$TOKEN"
          docker buildx imagetools create --tag "$name" "$name-X64" "$name-ARM64"
          digest=$(docker buildx imagetools inspect "$name" --format '{{json .Manifest}}' | jq --raw-output .digest)
          echo "digest=$digest" >> "$GITHUB_OUTPUT"
      - uses: actions/attest@1e69f48acb82d1966a394da916b4c1698aa569d6 # v4.2.2
        with:
          subject-name: ${{ env.IMAGE }}
          subject-digest: ${{ steps.image.outputs.digest }}
          push-to-registry: true
      - name: Tag an action.yml that names this image
        env:
          GH_TOKEN: ${{ github.token }}
          DIGEST: ${{ steps.image.outputs.digest }}
        run: |
          gh auth setup-git
          scripts/release tag "$IMAGE@$DIGEST" "$SUFFIX"
      - if: matrix.suffix == ''
        name: Write the release notes
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "v$VERSION" --verify-tag --generate-notes
