# A sandbox for plain Docker Compose. `sandbox compose DIR` writes it out, and adds each container's image, limits,
# volumes and walls. See README.md beside this file.

services:
  # Stands in for your machine: it has the repository and the credentials, and runs nothing of the agent's.
  control:
    command: [node, /etc/compose/control.mjs, serve]
    working_dir: /repository
    network_mode: none
    environment:
      SANDBOX_NAME: ${COMPOSE_PROJECT_NAME}
    volumes:
      - type: bind
        source: ${REPOSITORY:?copy .env.example to .env}
        target: /repository
      - .:/etc/compose:ro
      - ./sandbox:/usr/local/bin/sandbox:ro
      - state:/var/lib/sandbox
      - handover:/run/handover
    secrets: []
    healthcheck: { test: [CMD, test, -S, /run/runner.sock], interval: 2s, start_period: 30s }

  # The only way out: Squid, which holds the allowlist and adds the credentials.
  proxy:
    command: [bash, /etc/start-proxy]
    networks:
      inside: { aliases: [gate] }
      uplink:
    volumes:
      - ./start-proxy:/etc/start-proxy:ro
      - handover:/run/handover
    healthcheck: { test: [CMD, proxy-health], interval: 2s, start_period: 30s }
    # It serves the agent's address alone, and looks that up when it starts.
    depends_on:
      agent: { condition: service_started, restart: true }

  # The runner, and under it the agent, in a private clone.
  agent:
    command:
      - /bin/sh
      - -ec
      - |
        install -m 700 /var/lib/sandbox/sandbox /usr/local/sbin/
        exec /usr/local/bin/node /var/lib/sandbox/runner.cjs serve
    environment:
      SANDBOX_NAME: ${COMPOSE_PROJECT_NAME}
    networks:
      inside: { aliases: [walled-in] }
    volumes: []
    healthcheck:
      # Any answer from the runner will do.
      test: [CMD, /usr/bin/curl, -qsS, --http2-prior-knowledge, --unix-socket, /var/lib/sandbox/runner.sock, runner]
      interval: 2s
      start_period: 30s
    depends_on:
      control: { condition: service_healthy }

networks:
  inside:
    internal: true
    enable_ipv6: false
    # Without this, an internal network still reaches the engine's host.
    driver_opts: { com.docker.network.bridge.inhibit_ipv4: "true" }
  uplink:

# Each is a variable in .env. They reach the control container as files, so `docker inspect` shows none.
secrets: {}

volumes:
  handover:
