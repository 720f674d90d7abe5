# What each key of sandbox.yaml means. The editor's JSON Schema and docs/reference/configuration.md are made from this
# file and from src/config/schema.ts. `about` is Markdown, and its links start from docs/reference/.

version: { about: The format of the file. Only 1 is read., default: "`1`" }
template:
  about: The [template](templates.md) of the agent's image. The flag is `--template`.
  default: detected
detect:
  about: Whether CI files, Compose files and `.env.example` are [read](detection.md).
  default: "`true`"
layers:
  about: >-
    Further layers for the image. Name a built-in one, or [your own](layers.md) folder or Dockerfile as `./PATH`.
    An agent's layer is added by itself.
  default: detected
packages: { about: "Debian packages for the image, each as `NAME` or `NAME=VERSION`." }
engine:
  about: >-
    Where sandboxes run. Only your own file may have this key. `SANDBOX_ENGINE` overrides it, and `--engine` overrides both.
  default: "`docker`"
kubernetes: { about: "Settings for [a cluster](kubernetes.md#settings). Only your own file may have them." }
kubernetes.context: { about: The context of your kubeconfig., default: the current one }
kubernetes.namespace: { about: The namespace that holds the sandboxes., default: "the context's, or `default`" }
kubernetes.storageClass: { about: The class of new volumes., default: the cluster's }
kubernetes.storageSize: { about: The size of each member's volume., default: "`20g`" }
kubernetes.nodeSelector: { about: The labels that a node must have to take a sandbox's pods. }
kubernetes.tolerations: { about: "The taints that the pods tolerate, written as in a pod." }
kubernetes.tolerations.key: { about: The taint's key. }
kubernetes.tolerations.operator: { about: Whether the taint's value has to be equal or may be any., default: "`Equal`" }
kubernetes.tolerations.value: { about: The taint's value. }
kubernetes.tolerations.effect: { about: The taint's effect., default: any }
kubernetes.tolerations.tolerationSeconds: { about: How long a pod stays on a node that gets the taint., default: for ever }
kubernetes.imagePullSecrets: { about: The Secrets in the namespace with which nodes pull images. }
runtime:
  about: The runtime of the workers and the checker, such as `runsc`. On Kubernetes it names a RuntimeClass.
  default: the engine's
env:
  about: >-
    Variables for the agent, setup and the checks, taken as typed. The agent can read them, so put credentials in
    `secrets`. The sandbox's own proxy, registry and credential variables take precedence.
  default: those of your CI
carry:
  about: >-
    Files, folders and globs that go into the sandbox as they are on disk, tracked or not, up to 32 MiB in all.
    A glob enters `node_modules` and `vendor` only if it names them.
setup:
  about: Shell lines that run in `/workspace` after the layers' own [setup steps](templates.md#setup).
  default: detected
services: { about: "The [services](services.md) that run beside each worker and the checker. `{}` means none." }
services.from: { about: "The Compose files that define them, later ones over earlier ones." }
services.only:
  about: The services to take, with those that they depend on.
  default: all that Compose would start, but for the app itself
services.profiles: { about: The profiles of the Compose files to turn on., default: "`COMPOSE_PROFILES`" }
services.add:
  about: >-
    Further services by name, with Compose's keys. For a service that the files have, each key replaces theirs, and
    `environment` adds to theirs.
tasks:
  about: The [backlog](backlogs.md), which is a file, a folder of tickets, a [tracker](trackers.md) (`github`, `gitlab`, `linear` or `jira`) or `none`. The flag is `--tasks`.
  default: detected
pick:
  about: Whether the next task is the next in order, or is chosen by the agent.
  default: "`agent` for issues and tickets, unless the agent is a command; otherwise `order`"
parallel:
  about: How many [workers](sandboxes.md#workers-and-the-checker) take tasks side by side. The flag is `--parallel`.
  default: "`1`"
prompt:
  about: A file that replaces the agent's instructions. A run without a backlog needs one. The flag is `--prompt`.
  default: the built-in prompt
completion:
  about: The lines with which the agent ends a run that has no backlog.
  default: "`<promise>NO MORE TASKS</promise>`, `<promise>COMPLETE</promise>`"
spec: { about: A specification that reviews compare the work with. }
onRed:
  about: What to do about a [check that fails](loop.md#red-checks) before any change. The flag is `--on-red`.
  default: "`stop` on a terminal; otherwise `continue`"
protect:
  about: >-
    Globs of the files whose edits are flagged. They add to `sandbox.yaml` and to the checks' own scripts and configs,
    which are followed through make, npm and Composer.

checks:
  about: The [commands that decide](loop.md#checks) whether a task is done. Each is a shell line, or has keys. An empty list turns detection off.
  default: detected
checks.run: { about: The shell line. The check passes if it exits with status 0. }
checks.name: { about: The check's name in logs and reports., default: the shell line }
checks.when:
  about: >-
    Globs of the files whose changes call for the check. A folder matches all that is below it, `*.php` matches at any
    depth, and `!` excludes.
  default: every file
checks.timeout: { about: How long the check may run before it fails., default: "`15m`" }
checks.inferred: { about: Whether to drop the check if it fails before any change., default: "`false`" }
checks.in:
  about: With `workspace`, the check runs where the agent has worked, so the agent's ignored files and databases have a say.
  default: a clean checkout

limits: { about: "The bounds of a run. [The loop](loop.md#why-a-run-stops) says what happens when one is reached." }
limits.iterations: { about: The most iterations in one run. The flag is `--max-iterations`., default: "`50`" }
limits.turns: { about: Another name for `agent.maxTurns`. }
limits.time: { about: How long the run may last., default: "`8h`" }
limits.iterationTime: { about: How long one agent process may last., default: "`1h`" }
limits.idle: { about: How long the agent may go without output., default: "`20m`" }
limits.cost:
  about: What the run may cost at list prices. It cannot apply where [the cost is unknown](providers.md#cost).
  default: "`50`"
limits.tokens:
  about: How many tokens the run may use, counting input, cached input and output. Unless it is set, there is no such limit.
limits.attempts: { about: How many attempts may fail before a task is blocked., default: "`3`" }
limits.stalls:
  about: How many iterations in a row may change nothing, or tasks in a row be blocked for one reason, before the run stalls.
  default: "`3`"
limits.conflicts:
  about: How often a task may be sent back because another landed first, before it is blocked. This spends no attempt.
  default: "`5`"
limits.cooldown: { about: A pause between iterations., default: "`0s`" }
limits.reserve: { about: The share of a subscription to leave unused., default: "`0`" }
limits.extraUsage:
  about: Whether to pay for [extra usage](agents.md#a-subscription) once the subscription's limit is reached.
  default: "`false`"

agent: { about: "The [program that does the work](agents.md)." }
agent.kind: { about: Which agent works on the tasks., default: "`claude`" }
agent.command:
  about: >-
    A shell line to run as the agent, which implies the kind `command`. `up` looks for its script before the build, and
    for its program after setup.
agent.provider:
  about: "[Who serves the model](providers.md): a provider's name, or `{ url, api, keyFrom }` for any compatible server."
  default: the agent's usual one
agent.provider.url: { about: "The server's base URL. `localhost` means the machine that the engine runs on. In a project's file it needs [approval](configuration.md#trust)." }
agent.provider.api: { about: "[The API](providers.md#any-compatible-server) that it speaks." }
agent.provider.keyFrom: { about: The variable of yours that holds its key., default: no key }
agent.model: { about: "The [model](agents.md#the-model) to ask for. The flag is `--model`.", default: the agent's own }
agent.fallback:
  about: "[What takes over](agents.md#other-models-in-a-run) while the agent is at its usage limit: a model, a kind, or these keys."
  default: the run waits
agent.fallback.kind: { about: The fallback's agent., default: that of `agent` }
agent.fallback.provider: { about: "Who serves its model, in the form of `agent.provider`.", default: "that of `agent`, if the kind is the same" }
agent.fallback.provider.url: { about: The base URL of the fallback's server. }
agent.fallback.provider.api: { about: The API that it speaks. }
agent.fallback.provider.keyFrom: { about: The variable of yours that holds its key., default: no key }
agent.fallback.model: { about: The fallback's model., default: "that of `agent`, if the kind and the provider are the same" }
agent.escalate: { about: "The model for [a task's last attempt](agents.md#other-models-in-a-run).", default: no other }
agent.maxTurns: { about: The most turns in one iteration. The flag is `--max-turns`., default: no limit }
agent.disallowedTools: { about: Names or patterns of the tools that Claude Code may not use. }
agent.extensions:
  about: Whether [your skills and plugins](agents.md#settings-skills-and-plugins) are copied into the sandbox.
  default: "`true`"

review: { about: "[Reviews](loop.md#review) by a second agent process." }
review.every: { about: The number of iterations after which the recent commits are reviewed., default: never }
review.each: { about: Whether the reviewer must accept each task., default: "`false`" }
review.kind: { about: Which agent reviews., default: that of `agent` }
review.provider: { about: "Who serves the reviewer's model, in the form of `agent.provider`.", default: "that of `agent`, if the kind is the same" }
review.provider.url: { about: The base URL of the reviewer's server. }
review.provider.api: { about: The API that it speaks. }
review.provider.keyFrom: { about: The variable of yours that holds its key., default: no key }
review.model:
  about: The reviewer's model. If the working agent is a command, this key alone makes Claude the reviewer.
  default: that of `agent`
review.command: { about: A shell line to run as the reviewer., default: that of `agent` }

watch: { about: "Settings for [`up --watch`](claims.md#watching)." }
watch.interval:
  about: How often the backlog is read, which is at most once a second. The flag is `--watch-interval`.
  default: "`1m`"

pr: { about: "Settings for [`up --pr`](pull-requests.md). `sandbox pr` takes the remote and the base from here too." }
pr.base:
  about: The branch that a new pull request is to be merged into.
  default: the current branch if it is pushed, else the default one
pr.remote: { about: The git remote that names the repository on GitHub., default: "`origin`, else the first on GitHub" }
pr.rounds:
  about: How often the review comments and failed CI runs of one pull request become tasks, with `--watch`.
  default: "`5`"

network: { about: "What the agent [may reach](network.md)." }
network.allow: { about: "[Rules](network.md#rules) to add to the allowlist." }
network.defaults: { about: Whether the template's package hosts and your npm registry are allowed., default: "`true`" }
network.remove: { about: Hosts of the template to leave off the allowlist. }
network.inspect: { about: "Hosts whose requests the proxy reads, or `true` for all of them." }
network.ca: { about: PEM files with further certificate authorities to trust. }
network.uplink: { about: The Docker network for the proxy's outer side., default: "`bridge`" }

secrets: { about: "[Credentials](network.md#secrets) that the proxy adds to requests. NAME is a variable in your shell." }
secrets.NAME.host: { about: A rule for the one HTTPS host that gets the secret. }
secrets.NAME.header: { about: The header that carries the secret., default: "`Authorization`" }
secrets.NAME.value:
  about: The header's value, with `{}` in place of the secret.
  default: "`Bearer {}` in `Authorization`; otherwise `{}`"
secrets.NAME.basic: { about: "The login for Basic authentication, such as `deploy:{}`. It excludes `value`." }

github: { about: "[Access to GitHub](network.md#github), and [issues as a backlog](trackers.md)." }
github.access:
  about: What the agent may do with your GitHub token.
  default: "`read` if the backlog is GitHub's; otherwise `none`"
github.url: { about: The address of your GitHub Enterprise Server., default: "`https://github.com`" }
github.repository: { about: "The repository, as `owner/name`.", default: "that of `origin`, or of the first remote on that server" }
github.labels: { about: The labels that select issues. }
github.labels.include: { about: An issue is a task if it has one of these labels. An empty list takes every open issue., default: "`[afk]`" }
github.labels.exclude: { about: An issue with one of these labels is left to a human., default: "`[hitl]`" }
github.close:
  about: Who closes a finished issue. With `human`, a commit says `Closes` and the issue's number, so that your merge closes it.
  default: "`runner`"

gitlab: { about: "[Issues as a backlog](trackers.md#gitlab), and [merge requests](shipping.md#pr)." }
gitlab.url: { about: The address of your own GitLab., default: "`https://gitlab.com`" }
gitlab.project: { about: "The project's whole path, such as `group/subgroup/name`.", default: "that of `origin`, or of the first remote on that server" }
gitlab.labels: { about: The labels that select issues. }
gitlab.labels.include: { about: An issue is a task if it has one of these labels. An empty list takes every open issue., default: "`[afk]`" }
gitlab.labels.exclude: { about: An issue with one of these labels is left to a human., default: "`[hitl]`" }
gitlab.close: { about: "Who closes a finished issue. With `human`, a commit says `Closes` and the issue's number.", default: "`runner`" }

linear: { about: "[Issues as a backlog](trackers.md#linear)." }
linear.team: { about: "The team's key, such as `ENG` for ENG-12. `tasks: linear` needs it." }
linear.labels: { about: The labels that select issues. }
linear.labels.include: { about: An issue is a task if it has one of these labels. An empty list takes every open issue., default: "`[afk]`" }
linear.labels.exclude: { about: An issue with one of these labels is left to a human., default: "`[hitl]`" }
linear.close: { about: "Who closes a finished issue. With `human`, a commit says `Closes` and the issue's id.", default: "`runner`" }

jira: { about: "[Issues of Jira Cloud as a backlog](trackers.md#jira)." }
jira.url: { about: "The site, such as `https://acme.atlassian.net`. `tasks: jira` needs it." }
jira.project: { about: "The project's key, such as `ENG` for ENG-12. `tasks: jira` needs it." }
jira.labels: { about: The labels that select issues. }
jira.labels.include: { about: An issue is a task if it has one of these labels. An empty list takes every open issue., default: "`[afk]`" }
jira.labels.exclude: { about: An issue with one of these labels is left to a human., default: "`[hitl]`" }
jira.close: { about: "Who closes a finished issue. With `human`, a commit says `Closes` and the issue's key.", default: "`runner`" }

notify: { about: "A list of [webhooks](notifications.md) that are told how the run goes." }
notify.urlFrom: { about: The variable in your shell that holds the URL. }
notify.url: { about: "The URL itself. Only your own config file may hold one, because the agent can read `sandbox.yaml`." }
notify.format: { about: The format of the message., default: chosen by the host }
notify.on: { about: "The occasions for a message, out of `start`, `end`, `blocked` and `wait`.", default: "`[end, blocked, wait]`" }

resources: { about: "The limits of a sandbox, which [its workers and its checker](sandboxes.md#workers-and-the-checker) share. It gets no swap." }
resources.memory:
  about: >-
    Its memory, in powers of 1024. If you run several sandboxes, set it in your own config file. `up` warns when the
    running ones use over half of the engine's memory, and their limits add up to more than all of it.
  default: 90% of the engine's
resources.cpus: { about: The cores that it may use., default: no limit }
resources.pids: { about: The most processes and threads in each container., default: "1,024 for each core, and at least 4,096" }

image: { about: Sharing images through a registry. }
image.repository: { about: "Where images are [pulled from and pushed to](engines.md#build-once)." }

versions: { about: "The versions of the [agents](templates.md) and of [Node and its package managers](node.md) in the image." }
versions.claude: { about: The exact version of Claude Code., default: the template's }
versions.codex: { about: The exact version of Codex., default: the template's }
versions.pi: { about: The exact version of Pi., default: the layer's }
versions.opencode: { about: The exact version of OpenCode., default: the layer's }
versions.gemini: { about: The exact version of Gemini CLI., default: the layer's }
versions.copilot: { about: The exact version of Copilot CLI., default: the layer's }
versions.node: { about: "The release of Node, such as `22`, `22.11.0` or `lts/jod`.", default: the project's pin }
versions.npm: { about: The exact version of npm., default: the project's pin }
versions.pnpm: { about: The exact version of pnpm., default: the project's pin }
versions.yarn: { about: The exact version of Yarn., default: the project's pin }
versions.bun: { about: The exact version of Bun., default: the project's pin }
