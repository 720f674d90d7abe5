# An image needs an exact version of each package manager.
# `known` are the releases from which a range chooses, the preferred one first.
# `byLockfile` has a regular expression for how a lockfile begins, and a release that installs from it without rewriting it.

npm:
  known: [11.21.3, 10.9.11, 9.9.4, 8.19.4, 7.24.2, 6.14.18, 12.2.3]
  byLockfile: {}
pnpm:
  known: [10.34.10, 9.15.9, 8.15.9, 7.33.7, 11.29.1, 12.30.1, 6.35.1]
  byLockfile:
    '^lockfileVersion: *[''"]?5\.': 7.33.7
    '^lockfileVersion: *[''"]?6\.': 8.15.9
yarn:
  known: [1.22.22, 4.19.0, 3.8.7, 2.4.2]
  byLockfile:
    '^__metadata:\s+version: [1-4]\b': 2.4.2
    '^__metadata:\s+version: [56]\b': 3.8.7
    '^__metadata:\s+version: [78]\b': 4.12.0
    '^__metadata:': 4.19.0
bun:
  known: [1.5.0, 1.4.5, 1.3.14, 1.2.23, 1.1.45, 1.0.36]
  byLockfile: {}
