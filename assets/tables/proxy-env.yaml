# The variables that make each tool use the proxy and trust its CA. A tool that ignores them has no way out at all.

HTTP_PROXY: &proxy http://proxy:3128
HTTPS_PROXY: *proxy
# Each tool understands its own notations, and passes over the others. The runner adds the container's own name.
# Node's fetch knows no ranges, so it gets the addresses that tests commonly use. It also needs brackets around IPv6.
# Python's httpx fails on an entry that starts with one, but splits only at commas, where fetch splits at spaces too.
# That entry is the last, because curl stops reading at a space.
NO_PROXY: &local "localhost,127.0.0.1,::1,0.0.0.0,.localhost,::,ip6-localhost,ip6-loopback,localhost.localdomain,\
  127.0.0.0/8,127.0.0.0-127.255.255.255,\
  127.0.0.2,127.0.0.3,127.0.0.4,127.0.0.5,127.0.1.1,\
  127.0.0.1/32 [::1] [::]"
http_proxy: *proxy
https_proxy: *proxy
no_proxy: *local
NODE_USE_ENV_PROXY: "1"
NODE_EXTRA_CA_CERTS: /etc/sandbox/ca.pem
# These are the system's CAs, to which the runner has added ours.
SSL_CERT_FILE: &bundle /etc/ssl/certs/ca-certificates.crt
CURL_CA_BUNDLE: *bundle
REQUESTS_CA_BUNDLE: *bundle
PIP_CERT: *bundle
COMPOSER_CAFILE: *bundle
YARN_HTTP_PROXY: *proxy
YARN_HTTPS_PROXY: *proxy
# The JVM reads no PEM. The setup step java-trust writes this store.
JAVA_TOOL_OPTIONS: >-
  -Dhttp.proxyHost=proxy -Dhttp.proxyPort=3128
  -Dhttps.proxyHost=proxy -Dhttps.proxyPort=3128
  -Djavax.net.ssl.trustStore=/home/agent/.local/share/sandbox/truststore.jks
  -Djavax.net.ssl.trustStorePassword=changeit
GIT_TERMINAL_PROMPT: "0"
