description: Go 1.24, and a C compiler for cgo and -race
packages: [gcc, libc6-dev, golang-go]
hosts:
  - proxy.golang.org
  - sum.golang.org
  # The module proxy redirects large modules and toolchains to its own bucket.
  - GET storage.googleapis.com/proxy-golang-org-prod/*
path: [/home/agent/go/bin]
env:
  # A go.mod that asks for a newer release gets it from the module proxy.
  GOTOOLCHAIN: auto
steps:
  - name: go-modules
    order: 50
    cache:
      folders: [go/pkg/mod/cache/download]
      inputs: [go.mod, go.sum, go.work, go.work.sum, vendor/modules.txt]
