description: The OpenCode agent
npm: [opencode-ai@1.19.5]
programs: [opencode]
steps:
  - { name: opencode-state, order: 10, independent: true }
