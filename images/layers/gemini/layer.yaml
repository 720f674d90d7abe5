description: The Gemini CLI agent
npm: ["@google/gemini-cli@0.72.0"]
programs: [gemini]
