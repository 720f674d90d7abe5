# What to do about a failed image build. `sign` is a regular expression for its output, and the first that matches decides.

- sign: '[Nn]o space left on device|enough free space'
  remedy: "The engine's disk is full. See what fills it: docker system df"
- sign: "Unable to locate package|has no installation candidate|Version '.*' for '.*' was not found"
  remedy: 'Debian 13 has no such package. Correct "packages" in sandbox.yaml.'
- sign: '\bETARGET\b'
  remedy: 'Your npm registry has no such version. Name another under "versions" in sandbox.yaml.'
- sign: 'pull access denied|no basic auth credentials|failed to authorize|toomanyrequests|: unauthorized\b|authentication required|/manifests/.*(401 Unauthorized|429 Too Many)'
  remedy: 'The registry refused an image that the build needs. Check its name, and log in: docker login [REGISTRY]'
- sign: SELF_SIGNED_CERT|UNABLE_TO_(GET_ISSUER|VERIFY)
  remedy: 'If your network inspects TLS, name its CA in NODE_EXTRA_CA_CERTS, or as "network.ca" in sandbox.yaml.'
- sign: Failed to fetch|ENOTFOUND|EAI_AGAIN|ETIMEDOUT|ECONNREFUSED|dial tcp
  remedy: The build could not reach a server. Behind a proxy, set HTTPS_PROXY; the engine needs its own setting to pull.
