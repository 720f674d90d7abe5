description: The GitHub Copilot CLI agent
npm: ["@github/copilot@1.0.102"]
programs: [copilot]
