# What a user has before installing Tidemark, and the tools that put it in a sandbox.
name: tidemark-package-tests
channels:
  - conda-forge
dependencies:
  - python=3.13
  - pytorch-cpu=2.14
  - gxx=16
  - cmake=4.4
  - ninja=1.13
  - sysroot_linux-64=2.28
  - bubblewrap
  - pytest=9
