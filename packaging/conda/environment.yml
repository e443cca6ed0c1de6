name: tidemark-conda
channels:
  - conda-forge
dependencies:
  - rattler-build=0.63
  - patchelf=0.17
