import { PROXY_HOST, PROXY_PORT } from "../../egress/access-log.js";

const PROXY = `http://${PROXY_HOST}:${PROXY_PORT}`;
/** Each tool understands its own notations, and passes over the others. The runner adds the container's own name. */
const LOCAL = [
  "localhost,127.0.0.1,::1,0.0.0.0,.localhost,::,ip6-localhost,ip6-loopback,localhost.localdomain",
  "127.0.0.0/8,127.0.0.0-127.255.255.255",
  // Node's fetch knows no ranges, so it gets the addresses that tests commonly use.
  "127.0.0.2,127.0.0.3,127.0.0.4,127.0.0.5,127.0.1.1",
  // It also needs brackets around IPv6. Python's httpx fails on an entry that starts with one, but splits only at
  // commas, where fetch splits at spaces too. This entry is the last, because curl stops reading at a space.
  "127.0.0.1/32 [::1] [::]",
].join(",");
/** The system's CAs, to which the runner has added ours. */
const BUNDLE = "/etc/ssl/certs/ca-certificates.crt";

/** What makes each tool use the proxy and trust its CA. A tool that ignores these has no way out at all. */
export const PROXY_ENV: Record<string, string> = {
  HTTP_PROXY: PROXY,
  HTTPS_PROXY: PROXY,
  NO_PROXY: LOCAL,
  http_proxy: PROXY,
  https_proxy: PROXY,
  no_proxy: LOCAL,
  NODE_USE_ENV_PROXY: "1",
  NODE_EXTRA_CA_CERTS: "/etc/sandbox/ca.pem",
  SSL_CERT_FILE: BUNDLE,
  CURL_CA_BUNDLE: BUNDLE,
  REQUESTS_CA_BUNDLE: BUNDLE,
  PIP_CERT: BUNDLE,
  COMPOSER_CAFILE: BUNDLE,
  YARN_HTTP_PROXY: PROXY,
  YARN_HTTPS_PROXY: PROXY,
  JAVA_TOOL_OPTIONS: [
    ...["http", "https"].map((scheme) => `-D${scheme}.proxyHost=${PROXY_HOST} -D${scheme}.proxyPort=${PROXY_PORT}`),
    // The JVM reads no PEM. The setup step java-trust writes this store.
    "-Djavax.net.ssl.trustStore=/home/agent/.local/share/sandbox/truststore.jks",
    "-Djavax.net.ssl.trustStorePassword=changeit",
  ].join(" "),
  GIT_TERMINAL_PROMPT: "0",
};
